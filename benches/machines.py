"""One gate for several machines, on a Redis server on loopback."""

import asyncio
import os
import subprocess
import threading
import time
from functools import partial

from rig import ROOT, free_port, heading, ms, row, sh
from scale import cpu_seconds, fetch, gaps_at_server, home


def delayed(port, round_trip):
    """The port of a relay that holds each piece for half a round trip."""

    async def relay(reader, writer):
        while piece := await reader.read(1 << 16):
            await asyncio.sleep(round_trip / 2)
            writer.write(piece)
        writer.close()

    async def join(reader, writer):
        far_reader, far_writer = await asyncio.open_connection("127.0.0.1", port)
        await asyncio.gather(relay(reader, far_writer), relay(far_reader, writer), return_exceptions=True)

    loop, own = asyncio.new_event_loop(), free_port()
    loop.run_until_complete(asyncio.start_server(join, "127.0.0.1", own))
    threading.Thread(target=loop.run_forever, daemon=True).start()
    return own


def suite(rig):
    sh(ROOT / "scripts/need", "redis-server=redis-server", "faketime=faketime")
    port = free_port()
    server = subprocess.Popen(["redis-server", "--bind", "127.0.0.1", "--port", str(port), "--save", ""], stdout=subprocess.DEVNULL)
    time.sleep(0.5)

    def machine(number, gap_ms=0, port=port):
        return {**home(rig, f"machine{number}", gap_ms), "HARNERY_STORE": f"redis://127.0.0.1:{port}"}

    def crowd(work, count, gap_ms, port=port, clock="+0"):
        words = [rig.programs["harnery"], *fetch(rig, rig.url("logged", f"crowd{port}{count}{clock[1]}.com"))[1:]]
        on = [["/usr/bin/faketime", "-f", clock, *words], words, words, words]
        pids = [rig.spawn(on[n % 4], machine(n % 4, gap_ms, port)) for n in range(count)]
        assert all(os.waitpid(pid, 0)[1] == 0 for pid in pids)
        row(work, gaps_at_server())

    try:
        heading("Work", "Result")
        small, stores = fetch(rig, rig.url("40k")), {"files": home(rig, "alone"), "server": machine(0)}
        times = rig.medians({name: partial(rig.time, small, env=env) for name, env in stores.items()}, 300)
        row("`fetch`, 40 KB", f"{ms(times['server'])}, against {ms(times['files'])} on files")
        turns = {name: int(subprocess.check_output(rig.programs["gate"], env=env)) for name, env in stores.items()}
        row("A turn through the library", f"{turns['server']} µs, against {turns['files']} µs on files")

        start, used = time.perf_counter(), cpu_seconds(server.pid)
        pids = [rig.spawn(["gate", "10000"], machine(n)) for n in range(4)]
        assert all(os.waitpid(pid, 0)[1] == 0 for pid in pids)
        took, used = time.perf_counter() - start, cpu_seconds(server.pid) - used
        row("4 machines taking turns on 10,000 sites", f"{20_000 / took:,.0f} turns a second, at {used / 20_000 * 1e6:.0f} µs of the server's CPU each")

        crowd("64 processes on 4 machines, 100 ms gap", 64, 100)
        crowd("The same, with one clock 2 hours ahead", 64, 100, clock="+2h")
        crowd("The same, 50 ms from the server and back", 64, 100, port=delayed(port, 0.05))
        crowd("1,000 processes on 4 machines, 20 ms gap", 1000, 20)
    finally:
        server.terminate()
        server.wait()
