"""What may leave a public function: a result, an ordinary exception, or Ctrl-C."""

from collections.abc import Iterator
from contextlib import contextmanager

from heldout._collector import collecting_seldom
from heldout.schema.exceptions import AbruptError, HeldoutError, contained, describe, is_full_disk
from heldout.schema.privacy import hiding


@contextmanager
def guarded() -> Iterator[None]:
    """A decorator. The user's code runs in more places than `fit` and `predict`, and may exit in any."""
    try:
        with contained(), collecting_seldom():
            yield
    except AbruptError as error:
        raise HeldoutError(f"The work was stopped by a library or by your own code. {error}") from error
    except OSError as error:
        if not is_full_disk(error):
            raise
        raise HeldoutError(f"Could not write a temporary file: {error.strerror}. Free some space.") from error


@contextmanager
def discreet(*, examples: bool) -> Iterator[None]:
    """With `examples` off, no message of the block quotes the data, and nor does an error's chain of causes."""
    if examples:
        yield
        return
    with hiding(True):
        try:
            with guarded():
                yield
        except HeldoutError as error:
            raise error from None
        except Exception as error:
            raise HeldoutError(f"The work was stopped by {describe(error)}") from None
