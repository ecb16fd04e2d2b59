# The runners that the JavaScript tests start, and the compiler that checks the bridge.
[ -d js_bridge/node_modules/jest ] || npm install --prefix js_bridge --silent --no-audit --no-fund
