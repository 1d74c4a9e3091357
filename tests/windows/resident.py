"""Runs on Windows: reads the name of a test's function from each line of stdin, and answers with how it went."""

import faulthandler
import json
import os
import sys
import traceback
from importlib import import_module

from tests.windows.box import Box

HANG_SECONDS = 180


def main():
    environment, home = dict(os.environ), os.getcwd()
    for line in sys.stdin:
        module, name, folder, arguments = json.loads(line)
        failure = value = None
        faulthandler.dump_traceback_later(HANG_SECONDS, exit=True)
        try:
            value = getattr(import_module(module), name)(Box(folder), **arguments)
        except BaseException as error:
            # pytest does not rewrite the assertions here, so the variables tell what was compared.
            test = error.__traceback__.tb_next
            variables = test.tb_frame.f_locals.items() if test else ()
            failure = traceback.format_exc() + "".join(f"{key} = {each!r:.2000}\n" for key, each in variables)
        faulthandler.cancel_dump_traceback_later()
        os.chdir(home)
        os.environ.clear()
        os.environ.update(environment)
        print("\n" + json.dumps({"failure": failure, "value": value}), flush=True)


if __name__ == "__main__":
    main()
