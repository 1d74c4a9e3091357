"""Every launcher, as `file.function` in `launchers/`, with the programs that start it.

The function takes a `Launch`. It returns the scripts that would run, or None if this call launches none,
or raises `Unreadable`. A file is loaded when first needed.
"""

LAUNCHERS = {
    "npm": "packages.npm",
    "npx": "packages.npx",
    "pnpm": "packages.pnpm",
    "yarn": "packages.yarn",
    "bun": "packages.bun",
    "node": "packages.node",
    "corepack": "wrappers.corepack",
    "run-s": "packages.run_all",
    "run-p": "packages.run_all",
    "npm-run-all": "packages.run_all",
    "turbo": "monorepos.turbo",
    "nx": "monorepos.nx",
    "cross-env": "wrappers.cross_env",
    "c8": "wrappers.coverage",
    "nyc": "wrappers.coverage",
    "make": "make.make",
    "gmake": "make.make",
    "just": "just.just",
    "mise": "mise.mise",
    "tox": "tox.tox",
    "nox": "nox.nox",
    "pdm": "pdm.pdm",
    "hatch": "hatch.hatch",
    "pipenv": "pipenv.pipenv",
    "go": "folders.go",
    "cargo": "folders.cargo",
    "mvn": "folders.maven",
    "mvnw": "folders.maven",
    "gradle": "folders.gradle",
    "gradlew": "folders.gradle",
    "ctest": "folders.ctest",
}
