"""Very small networks with random weights, for tests in which the counts are not the point."""

from pathlib import Path

PLAIN = Path(__file__).parent / "data" / "format_1.safetensors"
GUIDED = PLAIN.with_name("format_2.safetensors")
