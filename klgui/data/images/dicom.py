"""DICOM images, in the values that their rescaling gives, such as Hounsfield units."""

import io
import warnings
from contextlib import suppress
from pathlib import Path

import numpy as np

from klgui.core.limits import MAX_PIXELS
from klgui.data.formats.base import first_bytes
from klgui.data.images.tiffs import Planes, TooLargeError

_DEFLATED = b"1.2.840.10008.1.2.1.99"  # pydicom unpacks such a file whole, before its size can be asked


def is_dicom(path: Path) -> bool:
    """Scanners write files with no ending, or with numbers for one."""
    suffix = path.suffix.lower()
    unnamed = (not suffix or suffix[1:].isdecimal()) and path.name.upper() != "DICOMDIR"
    return suffix in (".dcm", ".dicom", ".ima") or (unnamed and first_bytes(path, 132)[128:] == b"DICM")


def dicom_planes(data: bytes) -> Planes | None:
    """The first frame; None for what is no DICOM."""
    if data[128:132] != b"DICM":
        return None
    if _DEFLATED in data[:1024]:
        raise ValueError("it is deflated; save it without that compression")
    import pydicom.pixels

    warnings.filterwarnings("ignore", module="pydicom")
    file = pydicom.dcmread(io.BytesIO(data))
    if file.Rows * file.Columns > MAX_PIXELS:
        raise TooLargeError(f"{MAX_PIXELS // 10**6} million pixels")
    stored = pydicom.pixels.pixel_array(file, index=0)
    padding = file.get("PixelPaddingValue")
    visible = None if padding is None or stored.ndim > 2 or padding not in stored else stored != padding
    if file.PhotometricInterpretation == "PALETTE COLOR":
        values = pydicom.pixels.apply_color_lut(stored, file)
    elif file.PhotometricInterpretation == "MONOCHROME1":  # its lowest value is white
        values = (-1 if file.PixelRepresentation else 2**file.BitsStored - 1) - stored
    else:
        values = pydicom.pixels.apply_modality_lut(stored, file)
    if values.dtype.kind == "f":
        values = values.astype(np.float32 if (values % 1).any() else np.int32)
    return Planes(np.atleast_3d(values), (), visible, False, int(file.get("NumberOfFrames") or 1) > 1)


def patient_of(path: Path) -> str:
    """So that the slices of one patient stay on one side of a test."""
    import pydicom

    with suppress(Exception), warnings.catch_warnings(action="ignore"):  # decoding it will say what is wrong
        if _DEFLATED not in first_bytes(path, 1024):
            return str(pydicom.dcmread(path, stop_before_pixels=True).get("PatientID", "")).strip()
    return ""
