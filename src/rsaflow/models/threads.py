"""Work in threads. Tasks are cut up alike for any number of them."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

from tqdm import tqdm


def in_threads[Item, Result](
    task: Callable[[Item], Result], items: Sequence[Item], threads: int, label: str = ""
) -> Iterator[Result]:
    """The task's result for each item, in order. With a label, long work shows its progress."""
    with ThreadPoolExecutor(threads) as pool:
        results = (pool.map if threads > 1 else map)(task, items)
        yield from tqdm(results, label, len(items), delay=3, mininterval=1) if label else results
