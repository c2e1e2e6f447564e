import io
import zipfile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from engine.files.npy import read_array, read_arrays

KINDS = st.sampled_from(["?", "u1", "<i4", ">i8", "<f2", "<f8", "<U3"])


def saved(array):
    stream = io.BytesIO()
    np.savez(stream, a=array)
    return zipfile.ZipFile(stream)


@given(arrays(KINDS, array_shapes(min_dims=0, max_dims=3, min_side=0)), st.booleans())
def test_it_reads_what_numpy_writes(array, transposed):
    array = array.T if transposed else array
    read = read_arrays(saved(array))["a"]
    np.testing.assert_array_equal(read, array, strict=True)
    assert read.flags.writeable


def test_pickles_are_refused():
    with pytest.raises(ValueError, match="not an array of numbers"):
        read_array(saved(np.array([{}], object)), "a")


@pytest.mark.parametrize(
    ("old", "new"), [(b"(4,)", b"(99999999999999,)"), (b"<f8", b"<f7"), (b"NUMPY", b"JUMPY")]
)
def test_a_wrong_header_is_refused_before_anything_is_allocated(old, new):
    with zipfile.ZipFile(io.BytesIO(), "w") as archive:
        archive.writestr("a.npy", saved(np.zeros(4)).read("a.npy").replace(old, new))
        with pytest.raises(ValueError, match=r"^a "):
            read_array(archive, "a")
