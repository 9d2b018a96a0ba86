"""Logs to which anything happens that does at a site, and the lines that were written."""
import collections
import gzip
import itertools
import os
import shutil
import tarfile
import time

START = 1_790_000_000


def stamp(seconds, form="%Y-%m-%dT%H:%M:%S"):
    return time.strftime(form, time.gmtime(seconds))


STYLES = {
    "syslog": lambda t, n: f"{stamp(t)}+00:00 cn01 app: event {n}\n",
    "yearless": lambda t, n: f"{stamp(t, '%b %e %H:%M:%S')} cn02 app: event {n}\n",
    "hostless": lambda t, n: f"[{stamp(t)}.000] event {n}\n",
    "untimed": lambda t, n: f"the program has reached step {n}\n",
}


def compress(path):
    """As gzip does: the mtime stays, and the original goes last."""
    packed = path.with_name(path.name + ".gz")
    packed.write_bytes(gzip.compress(path.read_bytes(), 1))
    shutil.copystat(path, packed)
    path.unlink()
    return packed


class Log:
    """One log, with a scheme of logrotate's."""

    def __init__(self, model, path):
        chance = model.chance
        self.model, self.path = model, path
        self.style = STYLES[chance.choice(sorted(STYLES))]
        self.how = chance.choice(["create", "nocreate", "copytruncate", "copy"])
        self.naming = chance.choice(["number", "extension", "dateext", "dateext extension"])
        self.packing = chance.choice([None, "compress", "delaycompress"])
        self.olddir = chance.choice(["", "old", "zz-old"])
        self.rotations = []  # the newest first
        self.unwritten = ""  # the rest of its last line
        self.days = itertools.count(1)
        self.append()

    def __repr__(self):
        return repr((self.path.name, self.style(START, 0), self.how, self.naming, self.packing,
                     self.olddir))

    def write(self, text):
        with open(self.path, "a") as file:
            file.write(text)

    def append(self):
        text = self.unwritten + "".join(self.model.new_lines(self.style))
        cut = len(text) - self.model.chance.choice([0, 0, 0, 1, 4])
        self.write(text[:cut])
        self.unwritten = text[cut:]

    def end_line(self):
        if self.unwritten:
            self.write(self.unwritten)
        self.unwritten = ""

    def rotated_name(self, suffix):
        form = "{}{}.log" if "extension" in self.naming else "{}.log{}"
        return self.path.parent / self.olddir / form.format(self.path.stem, suffix)

    def rotate(self):
        if not self.path.exists():
            return
        self.end_line()
        (self.path.parent / self.olddir).mkdir(exist_ok=True)
        if self.packing == "delaycompress" and self.rotations and self.rotations[0].suffix != ".gz":
            self.rotations[0] = compress(self.rotations[0])
        if "dateext" in self.naming:
            day = time.strftime("-%Y%m%d", time.gmtime(START + 86400 * next(self.days)))
            newest = self.rotated_name(day)
        else:
            for n, old in reversed(list(enumerate(self.rotations))):
                name = self.rotated_name(f".{n + 2}")
                self.rotations[n] = old.rename(
                    name.with_name(name.name + ".gz" * (old.suffix == ".gz")))
            newest = self.rotated_name(".1")
        (shutil.copyfile if "copy" in self.how else os.rename)(self.path, newest)
        if self.how in ("create", "copytruncate"):
            self.path.write_text("")
        self.rotations.insert(0, compress(newest) if self.packing == "compress" else newest)

    def trim(self):
        """Keeps its last lines, in place or through another file, and may write on at once."""
        self.end_line()
        self.model.ingest()
        lines = self.path.read_text().splitlines(True) if self.path.exists() else []
        if len(set(lines)) < 8:
            return
        keep = self.model.chance.randrange(1, len(lines))
        # Nothing tells a trim from a new start if all that stays is one line, said several times.
        while lines[-keep:].count(lines[-1]) == keep or lines[-keep] == lines[0]:
            keep = keep % (len(lines) - 1) + 1
            if keep == len(lines) - 1:
                return
        text = "".join(lines[-keep:])
        if self.model.chance.random() < 0.3:
            text = lines[-keep - 1][-5:] + text  # as tail -c does
        if self.model.chance.random() < 0.5:
            self.path.write_text(text)
        else:
            outside = self.model.scratch / "trimmed"
            outside.write_text(text)
            outside.rename(self.path)
        # Only a new line shows that a follower has seen the trim, which it must before a rotation.
        rests = self.model.chance.random() < 0.5 and not self.model.is_followed
        self.model.ingest() if rests else self.append()
        self.model.ingest()

    def rename(self):
        """It goes on under another name, and its rotations start anew."""
        if self.path.exists():
            self.path = self.path.rename(self.path.with_name(f"{self.model.new_name()}.log"))
            self.rotations = []

    def retire(self):
        if self.path.exists():
            self.end_line()
            self.path.rename(self.path.with_name(f"{self.path.name}.{self.model.new_name()}"))

    def move_directory(self):
        old = self.path.parent
        new = old.rename(old.with_name(self.model.new_name()))
        self.path = new / self.path.name
        self.rotations = [new / path.relative_to(old) for path in self.rotations]

    def link(self):
        if self.path.exists() and self.how in ("create", "nocreate"):
            self.end_line()
            os.link(self.path, self.model.root / self.model.new_name())
            self.model.ingest()
            self.retire()

    def archive(self):
        """Its oldest rotation goes into a tar."""
        if not self.rotations:
            return
        self.model.ingest()
        oldest = self.rotations.pop()
        with tarfile.open(self.model.scratch / "new.tar.gz", "w:gz") as tar:
            tar.add(oldest, oldest.relative_to(self.model.root))
        (self.model.scratch / "new.tar.gz").rename(self.model.root /
                                                   f"{self.model.new_name()}.tar.gz")
        oldest.unlink()


class Dump:
    """The last lines of a journal or of a table, written anew each time."""

    def __init__(self, model, path):
        self.model, self.path = model, path
        self.header, self.style = model.chance.choice([
            ("", STYLES["syslog"]),
            ("", STYLES["yearless"]),
            ("", STYLES["hostless"]),
            ("", lambda t, n: f"[{t - START:5}.{n:06}] eth0: event {n}\n"),
            ("JobID|User|State|Start|End|NodeList\n",
             lambda t, n: f"{n}|ann|COMPLETED|{t}|{t + 9}|cn01\n"),
            ("timestamp,host,watts\n", lambda t, n: f"{t},cn01,{n}\n"),
        ])
        model.written[self.header] += bool(self.header)
        self.lines = []
        self.start = 0

    def __repr__(self):
        return f"{self.path.name} ({self.style(START, 0)!r})"

    def dump(self):
        self.model.ingest()
        if len(self.lines) > 12:
            self.start = self.model.chance.randrange(self.start, len(self.lines) - 8)
        self.lines += self.model.new_lines(self.style, least=3)
        self.path.write_text(self.header + "".join(self.lines[self.start:]))


class Model:
    """Give it ingest(), which returns when the store has all that is there."""

    is_followed = False

    def __init__(self, chance, root, scratch, named):
        self.chance, self.root, self.scratch, self.named = chance, root, scratch, named
        self.written = collections.Counter()
        self.numbers = itertools.count(1)
        self.history = []
        self.ingest = None
        for name in "ab":
            (root / name).mkdir()
        self.logs = [Log(self, root / name / f"{name}.log") for name in "ab"]
        self.table = Dump(self, root / "dump.txt")
        self.table.lines = self.new_lines(self.table.style, least=3)
        self.table.path.write_text(self.table.header + "".join(self.table.lines))

    def paths(self):
        files = [log.path for log in self.logs] + [self.table.path]
        return files if self.named else [self.root]

    def new_name(self):
        return self.chance.choice("amz") + "-" + "".join(self.chance.choices("ghijklmnop", k=6))

    def new_lines(self, style, least=1):
        lines = []
        for _ in range(self.chance.randrange(least, 12)):
            n = next(self.numbers)
            lines += [style(START + n // 3, n)] * self.chance.choice([1] * 9 + [4])
        self.written.update(lines)
        return lines

    def expected(self):
        """Without the lines that are not whole yet."""
        return collections.Counter({line: count for line, count in self.written.items() if count})

    def step(self):
        log = self.chance.choice(self.logs)
        steps = [log.append] * 6 + [log.rotate] * 3 + [log.trim, self.table.dump, self.table.dump]
        steps += [self.ingest] * 4
        if log.how == "copy":  # once the log changes, nothing tells its copies from other files
            steps.remove(log.trim)
        elif not self.named:
            steps += [log.rename, log.retire, log.move_directory, log.link, log.archive]
        step = self.chance.choice(steps)
        self.history.append(f"{step.__name__} {getattr(step, '__self__', '')}")
        step()

    def finish(self):
        for log in self.logs:
            log.end_line()
        self.ingest()
