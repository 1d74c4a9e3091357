"""The two programs of the fault test: a client, and the command that jobs run. Each starts without site packages."""

import fcntl
import json
import os
import signal
import sys
import time


def client(source, root, limit, verb, arguments):
    sys.path.append(source)
    import firsthand.jobs.starting  # noqa: F401
    from firsthand.jobs.local import Jobs
    from firsthand.jobs.request import JobError, Limits, Request

    jobs = Jobs(root, Limits(max_running=limit))
    os.write(1, b"\n")  # Imports are done, so a kill from now on lands in the work itself.
    try:
        reply = jobs.start(Request(**arguments)) if verb == "start" else jobs.cancel(**arguments)
    except JobError as error:
        reply = {"error": str(error)}
    print(json.dumps(reply))


def take(path):
    """Hold a kernel lock until this process and its children are gone. False if another has it."""
    try:
        fcntl.flock(os.open(path, os.O_RDWR | os.O_CREAT), fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def command(name, limit, locks, gpus, after, nap, linger, ending, on_term):
    """Use what was granted, and write down what happens. It knows nothing of firsthand's records."""

    def note(text):
        with open(f"{name}.trace", "a") as trace:
            trace.write(f"{text}\n")

    note("ran")
    handlers = {"die": signal.SIG_DFL, "ignore": signal.SIG_IGN, "exit 0": lambda *_: os._exit(0)}
    signal.signal(signal.SIGTERM, handlers[on_term])
    take(f"{name}.tree")
    cards = set(filter(None, os.environ.get("CUDA_VISIBLE_DEVICES", "").split(",")))
    if len(cards) != gpus:
        note(f"! got {len(cards)} GPUs, not {gpus}")
    for resource in [*(f"gpu-{card}" for card in cards), *(f"lock-{lock}" for lock in locks)]:
        if not take(resource):
            note(f"! {resource} was held twice")
    if after:
        with open(f"{after}.trace", "a+") as trace:
            trace.seek(0)
            if "exit 0\n" not in trace.read():
                note(f"! ran before {after} had succeeded")
    if linger and os.fork() == 0:
        os.setsid()
        time.sleep(nap + linger)
        os._exit(0)
    take(f"{name}.command")
    with open("slots", "w") as turn:
        fcntl.flock(turn, fcntl.LOCK_EX)  # One looks at a time, or a free slot could move past the search.
        if not any(take(f"slot-{number}") for number in range(limit)):
            note("! ran over the concurrency limit")
    time.sleep(nap)
    note(ending)
    kind, number = ending.split()
    if kind == "signal":
        os.kill(os.getpid(), int(number))
    os._exit(int(number))


if __name__ == "__main__":
    {"client": client, "command": command}[sys.argv[1]](**json.loads(sys.argv[2]))
