"""Calls from several threads at once give what each gives alone."""

import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import descent_lab as dl
from descent_lab.core.basics.language import current_language


@pytest.fixture
def restless_threads():
    before = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    yield
    sys.setswitchinterval(before)


def test_each_thread_gets_its_own_answer(tmp_path, restless_threads):
    for slope in range(1, 4):
        rows = "".join(f"{t},{slope * t + 5}\n" for t in range(9))
        (tmp_path / f"{slope}.csv").write_text(f"t,y\n{rows}")

    def solve(k):
        line = dl.run(tmp_path / f"{k}.csv", target="y", stop={"steps": 3})
        bowl = dl.run(formula=f"(x - {k})^2 + (y + 1)^2", start=(0, 0), stop={"steps": 3})
        return [*sorted(line.exact.x), *bowl.exact.x]

    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(solve, slopes := [1, 2, 3] * 4))
    np.testing.assert_allclose(found, [[k, 5, k, -1] for k in slopes], rtol=1e-9)


def test_the_language_of_one_call_reaches_no_other():
    is_inside, may_go_on, seen = threading.Event(), threading.Event(), set()

    def f(x):
        seen.add(current_language())
        is_inside.set()
        may_go_on.wait()
        return x @ x

    with ThreadPoolExecutor(1) as pool:
        chinese = pool.submit(dl.run, f=f, grad=lambda x: 2 * x, start=[1, 2], language="zh")
        assert is_inside.wait(60)
        meanwhile = current_language()
        may_go_on.set()
        chinese.result()
    assert (meanwhile, seen) == ("en", {"zh"})
