"""opencode, as `opencode run`."""

import json

from tests.rig import URL, Rig, put

# opencode gives a model of this name `apply_patch` in place of `write` and `edit`.
PATCHING_MODEL = "gpt-mock"


class Host(Rig):
    host, shell_tool, tool_prefix = "opencode", "bash", "firsthand_"
    prompt_flag = ()

    def configure(self):
        model = {"limit": {"context": 1_000_000, "output": 4000}}
        provider = {"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": f"{URL}/v1", "apiKey": "dummy"}}
        provider["models"] = {"mock": model, PATCHING_MODEL: model | {"variants": {"low": {"reasoningEffort": "low"}}}}
        settings = {"autoupdate": False, "share": "disabled", "snapshot": False, "enabled_providers": ["mock"]}
        self.settings = self.home / ".config/opencode/opencode.json"
        put(self.settings, settings | {"model": "mock/mock", "provider": {"mock": provider}})
        features = ("AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD")
        self.env |= {f"OPENCODE_DISABLE_{name}": "1" for name in features} | {"npm_config_offline": "true"}
        return ["run", "--title=test"]

    def set(self, **settings):
        put(self.settings, json.loads(self.settings.read_text()) | settings)

    def own(self, step, tool, **arguments):
        """A call to one of opencode's own tools."""
        return {"id": step, "tool": tool, "args": arguments}

    def write(self, step, path, content):
        return self.own(step, "write", filePath=str(self.root / path), content=content)
