#!/bin/sh
# Makes static/vendor/ anew: each library as one module, with only the parts that the page uses.
set -eu
LIT=lit-html@3
GRID=ag-grid-community@36

vendor=$(cd "$(dirname "$0")" && pwd)/static/vendor
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
npm install --silent --prefix . "$LIT" "$GRID" esbuild

bundle() {
  banner="/* $1 $(node -p "require('./node_modules/$1/package.json').version"). See $1.LICENSE.txt */"
  npx esbuild --bundle --minify --format=esm --legal-comments=none --banner:js="$banner" --outfile="$vendor/$1.js"
  cp "node_modules/$1/"LICENSE* "$vendor/$1.LICENSE.txt"
}

bundle lit-html <<END
export { html, nothing, render } from "lit-html";
export { live } from "lit-html/directives/live.js";
END

bundle ag-grid-community <<END
export {
  CellStyleModule, ClientSideRowModelApiModule, ClientSideRowModelModule, NumberFilterModule,
  QuickFilterModule, TextFilterModule, createGrid, themeQuartz,
} from "ag-grid-community";
END
