import js from "@eslint/js"
import {defineConfig, globalIgnores} from "eslint/config"
import globals from "globals"

import uncheckedScripts from "./.ci/unchecked_scripts.json" with {type: "json"}

export default defineConfig(
  // Every script is linted and type-checked unless it is in `uncheckedScripts`. Do not extend that list.
  globalIgnores([".venv/", ...uncheckedScripts]),
  js.configs.recommended,
  {rules: {eqeqeq: "error", "no-var": "error", "prefer-const": "error"}},
  {files: ["drawtool/views/assets/**/*.js"], languageOptions: {globals: globals.browser}},
  {files: [".ci/*.js"], languageOptions: {globals: globals.nodeBuiltin}},
)
