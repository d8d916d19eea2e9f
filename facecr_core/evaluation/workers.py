"""Worker processes. This module imports little, so that they can start while their parent is still loading."""

import os
import pickle
import subprocess
import sys
import traceback
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from queue import SimpleQueue
from threading import Thread
from typing import IO, Any, cast

from facecr_core.errors import FaceCRError, require_positive
from facecr_core.importing import uncollected

# Not `multiprocessing`: it would run the user's script again in each worker, or fork a process that has threads.
START = "import sys; sys.path[:] = sys.argv[2:]; from facecr_core.evaluation.workers import serve; serve()"


class Worker:
    """A process that answers requests on its standard input, and ends when that closes, as it does if we die."""

    def __init__(self, threads: int) -> None:
        self.threads = threads
        self.process = subprocess.Popen(
            [sys.executable, "-c", START, str(threads), *map(str, sys.path)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,  # an interrupt is for us to handle
        )
        self._requests, self._answers = cast(tuple[IO[bytes], IO[bytes]], (self.process.stdin, self.process.stdout))

    def ask(self, *request: Any) -> Any:
        """What `parallel.Errand` makes of the request, there. What it raises is raised here."""
        try:
            pickle.dump(request, self._requests, protocol=5)
            self._requests.flush()
            answer = pickle.load(self._answers)
        except (EOFError, OSError, pickle.UnpicklingError):
            raise FaceCRError("A worker process was killed, perhaps for lack of memory. Try fewer jobs.") from None
        if isinstance(answer, BaseException):
            raise answer
        return answer

    def end(self) -> None:
        self.process.kill()
        self.process.wait()
        self._answers.close()
        with suppress(OSError):  # part of a request may be unsent
            self._requests.close()


@contextmanager
def started(jobs: int) -> Iterator[list[Worker]]:
    """The workers that make `jobs` processes with this one."""
    require_positive(jobs=jobs)
    with ExitStack() as stack:
        workers = []
        for _ in range(jobs - 1):
            workers.append(Worker(threads=max(1, (os.cpu_count() or 1) // jobs)))
            stack.callback(workers[-1].end)
        yield workers


def serve() -> None:
    """A worker's whole life."""
    inbox, outbox = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # what an outside estimator prints must not land among the answers
    requests: SimpleQueue[tuple] = SimpleQueue()

    def listen() -> None:
        try:
            while True:
                requests.put(pickle.load(inbox))
        finally:
            os._exit(1)

    with uncollected():
        from facecr_core.evaluation.parallel import Errand
        from facecr_core.threads import at_most

    errand = Errand()
    Thread(target=listen, daemon=True).start()
    with at_most(int(sys.argv[1])), suppress(BrokenPipeError):
        while True:
            try:
                answer: object = errand(*requests.get())
            except Exception as error:
                error.add_note(f"In a worker process:\n{traceback.format_exc()}")
                answer = error
            pickle.dump(answer, outbox)
            outbox.flush()
    os._exit(1)
