"""evolve loses nothing when it is stopped or killed."""

import random
import resource
import signal

import pytest
from condensate import attributes, prepare, read
from restarts import STOPPED, assert_same, hidden, kill_until_done, start, stop, wait_for_checkpoint

SHORT = "evolve start.h5 --time 0.21 --dt 0.002 --frames 5"
LONG = "evolve start.h5 --time 6 --dt 0.002 --frames 60"


def trapped(tools):
    prepare(tools, "40,36", "13", "--gaussian 1.1 --winding 1", "--harmonic 1,1.1", "--rotation 0.3", 5)
    return tools


@pytest.mark.parametrize(
    "options",
    [
        "--precision single --frame-content density --vortices",
        "--imaginary --observe q=x*y",
        "--order 4 --g 5+sin(t)",
        "--kick trap.h5 --kick-duration 0.02 --kick-period 0.0313",
        "--flight --vortices",
        "--populations 2,1 --rabi 3 --gdd 2 --transverse 1 --loss 1 --allow resolution",
        "--damping 0.1 --chemical-potential 2 --temperature 0.1 --cutoff 8",
    ],
)
def test_a_resumed_run_has_the_same_bits(on_device, options):
    line = f"{SHORT} {options}"
    trapped(on_device)(f"{line} -o whole.h5")
    stop(on_device, f"{line} --threads 2 -o run.h5", times=3)
    assert not (on_device.folder / "run.h5").exists()
    assert "resumed" in on_device(f"{line} --threads 1 -o run.h5").stderr
    assert_same(on_device.folder / "run.h5", on_device.folder / "whole.h5")
    assert hidden(on_device.folder) == []


def test_a_scan_resumes_with_its_failures(run):
    prepare(run, "64", "14", "--gaussian 1", "--param w=1 --harmonic w")
    line = "evolve start.h5 --time 5 --frames 5 --scan w=0,1"
    whole = run.call(f"{line} -o whole-{{}}.h5")
    stop(run, f"{line} -o run-{{}}.h5", times=8)
    resumed = run.call(f"{line} -o run-{{}}.h5")
    assert resumed.returncode == 1
    assert resumed.stderr.split("error")[1] == whole.stderr.split("error")[1].replace("whole", "run")
    for name in ("0.partial", "1"):
        assert_same(run.folder / f"run-{name}.h5", run.folder / f"whole-{name}.h5")
    assert hidden(run.folder) == []


def test_a_failed_run_keeps_the_frames_that_it_reached(run):
    prepare(run, "64", "14", "--gaussian 1")
    line = "evolve start.h5 --time 10 --frames 20 -o run.h5"
    stop(run, line, times=2)
    run.fails(line, says="edge", keeps=["run.partial.h5"])
    frames = read(run, "run.partial.h5", "frames/psi")
    assert 2 < len(frames) == len(read(run, "run.partial.h5", "frames/t")) < 20
    assert (frames[-1] == read(run, "run.partial.h5", "psi")).all()
    assert hidden(run.folder) == []


def test_a_scan_of_searches_skips_the_finished_files(run):
    prepare(run, "64", "14", "--gaussian 1", "--harmonic 1")
    line = "evolve start.h5 --ground-state --scan g=1:4 -o ground-{}.h5"
    stop(run, line, times=2)
    (run.folder / "ground-2.h5").unlink()
    said = run(line).stderr
    assert "ground-1.h5 was finished" in said
    assert said.count("searched") == 3
    assert len(list(run.folder.glob("ground-?.h5"))) == 4
    assert hidden(run.folder) == []


def test_random_kills(run):
    trapped(run)(f"{LONG} -o whole.h5")
    delays = random.Random(1)
    line = f"{LONG} --checkpoint-every 0.001 -o run.h5"
    with start(run, line) as process:
        wait_for_checkpoint(run, process)
        process.kill()
    first = iter([delays.uniform(0.01, 0.1) for _ in range(5)])
    assert kill_until_done(run, line, lambda: next(first, 600))[1] > 0
    assert_same(run.folder / "run.h5", run.folder / "whole.h5")
    assert hidden(run.folder) == []


@pytest.mark.parametrize("sent", [signal.SIGTERM, signal.SIGUSR1])
def test_a_signal_stops_a_run_at_a_checkpoint(run, sent):
    line = "evolve start.h5 --time 1e5 --dt 0.002 -o run.h5"
    with start(trapped(run), line) as process:
        while "steps of" not in process.stderr.readline():
            assert process.poll() is None
        process.send_signal(sent)
        said = process.stderr.read()
    assert process.returncode == STOPPED
    place = said.split(f"stopped by {sent.name} at ")[1].split(";")[0]
    assert f"resumed from the checkpoint at {place}\n" in stop(run, line).stderr


def test_another_runs_checkpoint_is_neither_used_nor_lost(run):
    stop(trapped(run), f"{SHORT} -o run.h5")
    said = run(f"{SHORT} --g 5.0000000001 -o run.h5").stderr
    assert "resumed" not in said
    assert "not used" in said
    start_file = run.folder / "start.h5"
    original = start_file.read_bytes()
    run("init-wfc grid.h5 --gaussian 1 --potential trap.h5 -o start.h5")
    assert "resumed" not in run(f"{SHORT} -o run.h5").stderr
    start_file.write_bytes(original)
    assert "resumed" in run(f"{SHORT} -o run.h5").stderr


def test_a_checkpoint_stays_on_its_device(gpu):
    stop(trapped(gpu), f"{SHORT} -o run.h5")
    assert "resumed" not in gpu(f"{SHORT} --device cpu -o run.h5").stderr


@pytest.mark.parametrize("name", ["state", "journal", ".run.h5.*"])
def test_a_damaged_checkpoint_is_not_used(run, name):
    trapped(run)(f"{SHORT} -o whole.h5")
    stop(run, f"{SHORT} -o run.h5", times=5)
    (path,) = run.folder.glob(f".run.h5.checkpoint/*/{name}")
    data = bytearray(path.read_bytes())
    data[len(data) // 2] ^= 1
    path.write_bytes(data[:1000] if name.startswith(".") else data)
    assert "starts again" in run(f"{SHORT} -o run.h5").stderr
    assert_same(run.folder / "run.h5", run.folder / "whole.h5")
    assert hidden(run.folder) == []


def test_a_checkpoint_does_not_grow_with_the_frames(run):
    line = "evolve start.h5 --time 0.2 --dt 0.002 --frames 100 -o run.h5"
    trapped(run)
    sizes = []
    for times in (1, 6):
        stop(run, line, times)
        (state,) = run.folder.glob(".run.h5.checkpoint/*/state")
        sizes.append(state.stat().st_size)
    assert sizes[1] == pytest.approx(sizes[0], abs=4)  # a file's random name is in it
    assert sizes[1] < 40 * 36 * 16 + 2000


def test_a_full_disk_costs_only_the_work_since_the_checkpoint(run):
    trapped(run)(f"{SHORT} -o whole.h5")
    stop(run, f"{SHORT} -o run.h5", times=3)
    limit = (130_000, 130_000)  # room for the frames, but not for the last state too
    run.fails(
        f"{SHORT} -o run.h5",
        says="space",
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, limit),
    )
    assert "resumed" in run(f"{SHORT} -o run.h5").stderr
    assert_same(run.folder / "run.h5", run.folder / "whole.h5")


@pytest.mark.parametrize("other", ["", "--g 6"])
def test_two_jobs_with_one_output(run, other):
    trapped(run)
    line = f"{LONG} --checkpoint-every 0.02 -o run.h5"
    with start(run, line) as first:
        wait_for_checkpoint(run, first)
        first.send_signal(signal.SIGSTOP)
        with start(run, f"{line} {other}") as second:
            wait_for_checkpoint(run, second)
            first.send_signal(signal.SIGCONT)
            said = first.stderr.read() + second.stderr.read()
    assert (first.returncode, second.returncode) == (0, 0), said
    run(f"{LONG} {other if 'param_g' in attributes(run, 'run.h5') else ''} -o whole.h5")
    assert_same(run.folder / "run.h5", run.folder / "whole.h5")
    assert hidden(run.folder) == []


def test_checkpoints_in_a_folder_of_their_own(run):
    line = f"{SHORT} --checkpoint-dir saved/here -o run.h5"
    stop(trapped(run), line, times=3)
    assert hidden(run.folder) == []
    assert "resumed" in run(line).stderr
    assert list((run.folder / "saved/here").iterdir()) == []


def test_durations(run):
    trapped(run)(f"{SHORT} --wall-limit 1:30:00 --checkpoint-every 2min -o run.h5")
    assert run.call(f"{SHORT} --wall-limit 1e-12h -o run.h5").returncode == STOPPED
    run.fails(f"{SHORT} --wall-limit 10:30 -o run.h5", says="1:30:00")
    run.fails(f"{SHORT} --wall-limit 10m -o run.h5", says="90min")
