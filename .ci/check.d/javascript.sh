js_bridge/node_modules/.bin/tsc --project js_bridge
js_bridge/node_modules/.bin/prettier --log-level warn --check js_bridge/src
