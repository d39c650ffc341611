from itertools import pairwise

import numpy as np
import pytest
from gymnasium.error import ResetNeeded
from gymnasium.utils.env_checker import check_env

from edgealign.engine.families import Dotplot, Image
from edgealign.stepping import walk
from edgealign_training.environment import AlignmentEnv
from edgealign_training.pairs.episodes import Simulator, varied_simulators
from edgealign_training.reinforce.replay import Replay

FAMILIES = [Image(10), Dotplot(9)]


@pytest.mark.parametrize("family", FAMILIES, ids=str)
def test_gymnasium_accepts_it(family):
    check_env(AlignmentEnv(Simulator(), family), skip_render_check=True)


def test_the_rewards_are_the_papers():
    env = AlignmentEnv(lambda _: ("ACGTAA", "ATCCGTAACC"), Image(10))
    env.reset()
    rewards = [env.step(move)[1] for move in (0, 0, 1, 1, 2, 0, 0, 0)]
    assert rewards == pytest.approx([1, -0.6, -1, -0.4, -1, -0.6, -0.6, 1 - 1 - 0.4 - 0.4])
    with pytest.raises(ResetNeeded):
        env.step(0)


@pytest.mark.parametrize("family", FAMILIES, ids=str)
def test_an_episodes_rewards_add_up_to_its_alignments(family):
    rng = np.random.default_rng(0)
    for _ in range(30):
        pair, moves, total, ended = Simulator()(rng), [], 0, False
        env = AlignmentEnv(lambda _, pair=pair: pair, family)
        env.reset()
        while not ended:
            moves.append(rng.integers(family.moves) if rng.random() < 0.3 else family.forward)
            _, reward, ended, _, _ = env.step(moves[-1])
            total += reward
        (alignment,) = walk([pair], lambda _, moves=moves: [moves.pop(0)], family=family, skip=False, bridge=False)
        worth = {"=": 1, "X": -0.6, "I": -0.4, "D": -0.4}
        assert total == pytest.approx(sum(worth[kind] * run - 0.6 * (kind in "ID") for run, kind in alignment.runs))


def test_replay_keeps_each_lanes_last_steps():
    family, rng = Image(10), np.random.default_rng(0)
    replay = Replay([lambda _: ("ACG", "ACG"), lambda _: ("A" * 12, "C" * 12)], family, 4, horizon=5, discount=0.9)
    replay.restart(rng)
    for _ in range(10):
        replay.play(rng, lambda states: np.zeros(len(states), int), epsilon=0)
    ending, cut_short = (replay.sample(rng, 50, lane) for lane in (0, 1))
    assert (set(ending.rewards), set(ending.discounts)) == ({1}, {0, np.float32(0.9)})
    assert (set(cut_short.rewards), set(cut_short.discounts)) == ({np.float32(-0.6)}, {np.float32(0.9)})
    # Starting again would show more bases than before, not fewer.
    assert (cut_short.next_states >= cut_short.states).all()


def test_the_tasks_vary_in_all_three_ways():
    profiles = [simulator.profile for simulator in varied_simulators(0, 8)]
    for rate in ("substitutions", "indels", "longest_indel"):
        assert any(getattr(one, rate) != getattr(other, rate) for one, other in pairwise(profiles))
