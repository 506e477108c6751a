"""The `farout` command. Nothing numeric is imported until a command runs."""

import atexit
import gc
import io
import json
import os
import signal
import sys
from collections.abc import Sequence
from contextlib import nullcontext, suppress
from contextvars import copy_context

from farout._errors import CleanRefused, FaroutError
from farout._io.output.written import Written, recording
from farout._wording import IN_COMMAND, printable
from farout.cli._parser import build_parser
from farout.cli._stopping import stops_as_interrupts

_INTERRUPTED, _PIPE_CLOSED = 130, 141
_YOUNG_OBJECTS = 200_000


def _fail(message: object, code: int) -> int:
    # After a hang-up there is no terminal to tell.
    with suppress(OSError):
        print(f"farout: {printable(str(message))}", file=sys.stderr)
    return code


def _run(argv: Sequence[str] | None) -> int:
    words = sys.argv[1:] if argv is None else argv
    arguments = build_parser(words).parse_args(words)
    from farout.cli._spinner import Spinner

    with Spinner(sys.stderr):
        from farout.cli._commands import run

        if argv is None and signal.getsignal(signal.SIGINT) is signal.default_int_handler:
            # Importing Polars installs a handler under which Ctrl-C cannot end a wait for standard input.
            signal.signal(signal.SIGINT, signal.default_int_handler)
        outcome = run(arguments)
    if outcome.text:
        print(outcome.text, file=sys.stderr if outcome.aside else sys.stdout, flush=True)
    return _fail(outcome.failure, 1) if outcome.failure else 0


def main(argv: Sequence[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    if argv is None:
        # Imports leave many objects and no garbage, and searching them for cycles takes a fifth of a short run.
        gc.set_threshold(_YOUNG_OBJECTS)
        atexit.register(gc.freeze)
    with stops_as_interrupts() if argv is None else nullcontext(), recording() as written:
        # In a copy of the context, so that a Python caller's messages go on naming keywords.
        return copy_context().run(_exit_code, argv, written)


def _exit_code(argv: Sequence[str] | None, written: Written) -> int:
    IN_COMMAND.set(True)
    try:
        return _run(argv)
    except CleanRefused as error:
        return _fail(error, 1)
    except FaroutError as error:
        if "--json" in (sys.argv[1:] if argv is None else argv):
            print(json.dumps({"error": str(error)}), flush=True)
        return _fail(error, 2)
    except KeyboardInterrupt:
        return _fail(f"Interrupted. {written.summary()}", _INTERRUPTED)
    except MemoryError:
        return _fail("Out of memory. Try --engine stream, or fewer --columns.", 2)
    except OSError as error:
        # Python flushes standard output again at exit, and would complain again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return _PIPE_CLOSED if isinstance(error, BrokenPipeError) else _fail(f"{error.strerror or error}.", 2)
