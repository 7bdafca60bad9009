"""What may leave a public function: a result, an ordinary exception, or Ctrl-C."""

from collections.abc import Iterator
from contextlib import contextmanager

from heldout.schema.exceptions import AbruptError, HeldoutError, contained, is_full_disk


@contextmanager
def guarded() -> Iterator[None]:
    """A decorator. The user's code runs in more places than `fit` and `predict`, and may exit in any."""
    try:
        with contained():
            yield
    except AbruptError as error:
        raise HeldoutError(f"The work was stopped by a library or by your own code. {error}") from error
    except OSError as error:
        if not is_full_disk(error):
            raise
        raise HeldoutError(f"Could not write a temporary file: {error.strerror}. Free some space.") from error
