import io
import shutil
import tracemalloc
import wave

import numpy as np
import pytest

from finloom import InputError
from finloom.sources import sound

av = pytest.importorskip("av", reason="needs the extra `neural`")

HEADER = ",".join(reversed(sound.ACOUSTIC)).title()


def tone(seconds, rate=8000, channels=1):
    with wave.open(content := io.BytesIO(), "w") as file:
        file.setparams((channels, 2, rate, 0, "NONE", ""))
        second = (8000 * np.sin(2 * np.pi * 440 * np.arange(rate) / rate)).astype("<i2").repeat(channels)
        file.writeframes(second.tobytes() * seconds)
    return content.getvalue()


def read(home, reader=lambda file: list(sound.passages(file))):
    homes = [str(home)]
    return [made for _, _, made in sound.read_sound(sound.places_of(homes)[str(home)], homes, reader)]


@pytest.mark.parametrize(
    ("origin", "call_id", "is_alone", "home"),
    [
        ("a/Bolt, Inc._20170209/Text.txt", None, True, "a/Bolt, Inc._20170209"),
        ("a/BRK.B q1.txt.gz", "x", True, "a/BRK.B q1"),
        ("a/calls.jsonl", "q1", False, "a/q1"),
        *(("a/calls.jsonl", name, False, None) for name in (None, np.nan, "", "..", "../q1")),
    ],
)
def test_homes(origin, call_id, is_alone, home):
    assert sound.home_of(origin, call_id, is_alone) == home


def test_a_call_has_only_its_own_sound(write, tmp_path):
    own = ["q1.MP3", "q1/1.wav", "q1/Audio/2.mp3", "q1/features.csv"]
    for name in [*own, "q10.mp3", "q1/._1.wav", "q1/q2/1.wav", "q1/notes.txt", "features.csv"]:
        write(name, "x")
    places = sound.places_of([str(tmp_path / "q1"), str(tmp_path / "gone" / "q2")])
    assert [sorted(files) for files in places.values()] == [[str(tmp_path / name) for name in own], []]


@pytest.mark.parametrize(("suffix", "codec"), [("mp3", "mp3"), ("m4a", "aac"), ("flac", "flac"), ("wav", "pcm_f32le")])
def test_each_format_gives_the_same_pitch_in_a_folder_and_in_an_archive(suffix, codec, tmp_path):
    (tmp_path / "calls").mkdir()
    with av.open(io.BytesIO(tone(2, 44100, 2))) as source, av.open(tmp_path / f"calls/q1.{suffix}", "w") as target:
        stream = target.add_stream(codec, 16000, layout="mono" if suffix == "wav" else "stereo")
        for frame in [*source.decode(audio=0), None]:
            target.mux(stream.encode(frame))
    archive = shutil.make_archive(tmp_path / "packed", "gztar", tmp_path / "calls")
    [[samples]], [[packed]] = read(tmp_path / "calls/q1"), read(f"{archive}/q1")
    assert np.abs(np.fft.rfft(samples[:16000])).argmax() == 440 and np.array_equal(samples, packed)


def test_a_long_recording_is_never_held_whole(write):
    home = write("q1.wav", tone(301)).with_suffix("")
    tracemalloc.start()
    [lengths] = read(home, lambda file: [len(samples) for samples in sound.passages(file)])
    peak, _ = tracemalloc.get_traced_memory()[1], tracemalloc.stop()
    assert lengths == [sound.PASSAGE] * 20 + [sound.RATE] and peak < 3e6


def test_a_recording_past_the_limit_is_refused(write, monkeypatch):
    monkeypatch.setattr(sound, "LONGEST_HOURS", 1 / 3600)
    with pytest.raises(InputError, match=r"q1\.wav: it is over the limit"):
        read(write("q1.wav", tone(2)).with_suffix(""))


@pytest.mark.parametrize(
    "content", [b"", b"ID3", b"<html>Not found</html>", tone(1)[:30], b"ffconcat version 1.0\nfile b.wav"]
)
def test_damaged_sound_is_named_after_the_rest_is_read(content, write, tmp_path):
    write("q1/a.mp3", content), write("q1/b.wav", tone(1))
    done = []
    with pytest.raises(InputError, match=r"a\.mp3: it is damaged, or is not sound"):
        read(tmp_path / "q1", lambda file: done.extend(sound.passages(file)))
    assert len(done) == 1


def test_acoustic_features(write, tmp_path):
    write("q1/features.csv", f"\ufeff{HEADER}\r\n8.1E-3 ,--undefined-- {',1' * 27}\r\n\r\n")
    [[row]] = read(tmp_path / "q1", sound.acoustic_features)
    assert row[::-1][:3] == pytest.approx([0.0081, np.nan, 1], nan_ok=True)
    write("q1/features.csv", f"{HEADER}\n1,2\n")
    with pytest.raises(InputError, match=r"features\.csv: a row is not .*cut short"):
        read(tmp_path / "q1", sound.acoustic_features)
    write("q1/features.csv", "Pitch\n1\n")
    with pytest.raises(InputError, match="no column 'mean pitch'"):
        read(tmp_path / "q1", sound.acoustic_features)


def test_joined_mp3_files_are_read_but_a_stretch_of_noise_is_damage(write, tmp_path):
    with av.open(io.BytesIO(tone(20))) as source, av.open(tmp_path / "part.mp3", "w") as target:
        stream = target.add_stream("mp3", 16000, layout="mono")
        for frame in [*source.decode(audio=0), None]:
            target.mux(stream.encode(frame))
    part = (tmp_path / "part.mp3").read_bytes()
    [joined] = read(write("joined.mp3", part * 2).with_suffix(""))
    assert sum(map(len, joined)) / sound.RATE == pytest.approx(40, abs=0.5)
    with pytest.raises(InputError, match=r"noisy\.mp3: it is damaged"):
        read(write("noisy.mp3", part + np.random.default_rng(0).bytes(20_000) + part).with_suffix(""))
