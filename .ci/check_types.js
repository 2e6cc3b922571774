// Runs `tsc` and reports its diagnostics, except those in unchecked_scripts.json. The `exclude`
// option of tsconfig.json is not sufficient: `tsc` still checks an excluded file that is imported.
import {spawnSync} from "node:child_process"

import uncheckedScripts from "./unchecked_scripts.json" with {type: "json"}

const {error, status, stdout, stderr} = spawnSync("tsc", ["--pretty", "false"], {encoding: "utf8"})
if (error) throw error
if (status !== 0 && !stdout) throw new Error(`tsc exited with status ${status}: ${stderr}`)

// A diagnostic starts with "path(line,column)", and its continuation lines are indented.
const diagnostics = stdout
  .split(/^(?=\S)/m)
  .filter((diagnostic) => diagnostic && !uncheckedScripts.includes(diagnostic.split("(")[0]))
process.stdout.write(diagnostics.join(""))
process.exitCode = diagnostics.length > 0 ? 1 : 0
