"""A made-up service's log in JSON, in which every line has ids of its own."""
import itertools
import json
import random
import uuid
from datetime import datetime, timezone
from pathlib import Path

from .corpus import START

SERVICES = "gateway scheduler storage accounts billing search".split()
RESOURCES = "jobs nodes users projects datasets images volumes tokens".split()
AGENTS = ["curl/8.5.0", "python-requests/2.31.0", "Go-http-client/2.0",
          "Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/128.0"]
# (weight, status, level, message)
OUTCOMES = [(8500, 200, "info", "request served"), (600, 201, "info", "resource created"),
            (400, 304, "info", "not modified"), (300, 404, "warn", "no such resource"),
            (120, 403, "warn", "permission denied"), (60, 500, "error", "handler failed"),
            (20, 503, "error", "upstream timed out")]
TOTALS = list(itertools.accumulate(weight for weight, *_ in OUTCOMES))


def record(rng: random.Random, seconds: float) -> dict[str, object]:
    (_, status, level, message), = rng.choices(OUTCOMES, cum_weights=TOTALS)
    path = f"/api/v1/{rng.choice(RESOURCES)}"
    if rng.random() < 0.7:
        path += f"/{rng.randrange(1_000_000)}"
    user = int(rng.paretovariate(0.6)) % 5000
    return {
        "time": datetime.fromtimestamp(seconds, timezone.utc).strftime("%Y-%m-%dT%H:%M:%S.%fZ"),
        "level": level, "service": rng.choice(SERVICES), "host": f"app{rng.randrange(64):02}",
        "msg": message, "request_id": str(uuid.UUID(int=rng.getrandbits(128), version=4)),
        "trace_id": f"{rng.getrandbits(128):032x}", "user": f"user{user}",
        "client": f"10.{user % 7}.{user // 250}.{user % 250 + 1}",
        "method": "POST" if status == 201 else "GET", "path": path, "status": status,
        "latency_ms": round(rng.lognormvariate(3, 1) * (40 if status == 503 else 1), 3),
        "bytes": int(rng.lognormvariate(7, 1.5)), "agent": AGENTS[user % len(AGENTS)]}


def generate(path: Path, lines: int, seed: int) -> None:
    rng = random.Random(seed)
    seconds = float(START)
    with path.open("w") as out:
        for _ in range(lines):
            seconds += rng.expovariate(50)
            print(json.dumps(record(rng, seconds), separators=(",", ":")), file=out)
