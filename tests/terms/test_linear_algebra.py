from random import Random

import sympy

from hflz_chc.support.linear import Kernel, explaining_last, fourier_motzkin


def test_the_kernel_agrees_with_sympy():
    rng = Random(0)
    for _ in range(100):
        width = rng.randint(1, 5)
        vectors = [[rng.choice([0, 0, 1, -2, 3]) for _ in range(width)] for _ in range(rng.randint(1, 5))]
        kernel, matrix = Kernel(width), sympy.Matrix(vectors)
        assert sum(map(kernel.add, vectors)) == matrix.rank()
        # The basis of sympy also relates each dependent column to the earliest, with the factor 1.
        scaled = [sympy.Matrix(row) / next(filter(None, reversed(row))) for row in kernel.rows]
        assert scaled == matrix.nullspace()
        assert (explaining_last(vectors, width) is None) == (width - 1 in matrix.rref()[1])


def test_fourier_motzkin_keeps_the_points_that_have_a_solution():
    rng = Random(0)

    def holds(rows, **point):
        return all(sum(factor * point[key] for key, factor in row.items()) <= 0 for row in rows)

    for _ in range(100):
        rows = [
            {"x": rng.choice([-3, -2, -1, 1, 2, 3]), "y": rng.randint(-2, 2), "one": rng.randint(-3, 3)} for _ in "abc"
        ]
        for y in range(-2, 3):
            # Each bound on x is a multiple of a sixth.
            expected = any(holds(rows, x=x, y=6 * y, one=6) for x in range(-42, 43))
            assert holds(fourier_motzkin("x", rows), y=y, one=1) == expected
