# The runners that the JavaScript tests start, and the compiler that checks the bridge.
npm install --prefix js_bridge --silent --no-audit --no-fund
