import numpy as np
from astropy.io import fits

from .listing import Cases, noise


def write_types(cases: Cases) -> None:
    for dtype in ["u1", "i1", "i2", "u2", "i4", "u4", "f4"]:
        values = noise(dtype, 2, 5, 7)
        if dtype == "f4":
            values[0, 0, :3] = [np.nan, np.inf, 1e-42]
        fits.writeto(cases / f"{dtype}.fits", values.copy())
        cases.loads(f"{dtype}.fits", values)
    for dtype, loaded in {"i8": "i4", "u8": "u4", "f8": "f4"}.items():
        values = noise(loaded, 5, 7)
        fits.writeto(cases / f"{dtype}.fits", values.astype(dtype))
        cases.loads(f"{dtype}.fits", values, "64")

    stored = noise("i2", 5, 7)
    for name, keys in {"scaled": {"BSCALE": 0.25, "BZERO": 10}, "blank": {}}.items():
        unit = fits.PrimaryHDU(stored.copy())
        unit.header.update(keys, BLANK=int(stored[0, 0]))
        unit.writeto(cases / f"{name}.fits")
    cases.loads("scaled.fits", np.where(stored == stored[0, 0], np.nan, stored / 4 + 10).astype("f4"),
                "bscale")
    cases.loads("blank.fits", stored, "blank")


def write_units(cases: Cases) -> None:
    cube, mask = noise("f4", 2, 3, 5, 7), noise("u1", 5, 7)
    table = fits.BinTableHDU.from_columns([fits.Column("flux", "E", array=np.ones(3))])
    units = [fits.PrimaryHDU(), table, fits.ImageHDU(cube, name="SCI"), fits.ImageHDU(mask)]
    fits.HDUList(units).writeto(cases / "extensions[1].fits")
    cases.is_refused("extensions[1].fits", "sci, 3")
    cases.loads("extensions[1].fits#SCI", cube.reshape(6, 5, 7), "2×3×5×7")
    cases.loads("extensions[1].fits#3", mask)
    table.writeto(cases / "table.fits")
    cases.is_refused("table.fits", "no image")
    fits.writeto(cases / "large.fits", noise("u2", 90, 90))
    cases.is_refused_when_cut("large.fits")


def write_compressed(cases: Cases) -> None:
    counts, reals = noise("u2", 2, 20, 30), noise("f4", 20, 30)
    reals[3, 4] = np.nan
    fits.CompImageHDU(counts.copy(), compression_type="RICE_1").writeto(cases / "rice.fits.fz")
    cases.loads("rice.fits.fz", counts)
    for name, level in {"quantized.fits": 16, "gzip.fits": 0}.items():
        fits.CompImageHDU(reals, compression_type="GZIP_2", quantize_level=level).writeto(cases / name)
        cases.loads(name, fits.getdata(cases / name).astype("f4"))


def write(cases: Cases) -> None:
    write_types(cases)
    write_units(cases)
    write_compressed(cases)
