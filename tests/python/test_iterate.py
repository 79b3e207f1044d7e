"""Time stepping."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import tilewright as hl

x, y = hl.Var("x"), hl.Var("y")


def life(board):
    around = hl.BoundaryConditions.repeat_image(board)
    count = sum(around[x + i, y + j] for i in (-1, 0, 1) for j in (-1, 0, 1))
    step = hl.Func("step")
    step[x, y] = hl.u8((count == 3) | ((count == 4) & (around[x, y] == 1)))
    return step


@pytest.mark.parametrize(
    "repeat",
    [
        lambda board, n: hl.iterate(life(board), n),
        lambda board, n: hl.iterate(life(board).tile_time(2).autoschedule(), board, n),
        lambda board, n: hl.iterate(life, board, n=n),
    ],
)
def test_a_glider_moves_one_cell_in_four_steps(repeat):
    glider = np.zeros((8, 9), np.uint8)
    glider[:3, :3] = [[0, 1, 0], [0, 0, 1], [1, 1, 1]]
    board, n = hl.ImageParam(hl.UInt(8), 2, "board"), hl.Param(hl.Int(32), "n", 0)
    board.set(hl.Buffer(glider))
    last = repeat(board, n)
    for moves in (0, 1, 11):
        n.set(4 * moves)
        assert_array_equal(last.realize([9, 8]), np.roll(glider, (moves, moves), (0, 1)))


def test_a_func_lives_on_the_box_that_it_is_given():
    start = hl.Func("start")
    start[x] = x
    last = hl.iterate(lambda state: hl.lambda_func(x, 2 * state[x]), start, 5, [(0, 3)])
    assert_array_equal(last.realize([3]), [0, 32, 64])
    with pytest.raises(hl.HalideError, match="`iterate` keeps"):
        last.realize([4])


def test_bad_calls_say_what_is_wanted():
    board = hl.ImageParam(hl.UInt(8), 2, "board")
    with pytest.raises(TypeError, match="number of steps"):
        hl.iterate(life, board)
    with pytest.raises(TypeError, match="write iterate"):
        hl.iterate(life, 3)
    with pytest.raises(TypeError, match="must give a Func"):
        hl.iterate(lambda state: None, board, 3)
