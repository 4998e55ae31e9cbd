import h5py
import pytest
from astropy.table import Table

from dustgas_app.app.access import Access, refuse_outside_references
from dustgas_app.errors import InputError


@pytest.fixture
def public(tmp_path):
    """A data folder, with links to a private file and folder beside it."""
    (folder := tmp_path / "public").mkdir()
    (folder / "maps").mkdir()
    for name in "public/maps/a.fits", "public/maps/b.FITS", "public/maps/notes.txt", "secret.fits":
        (tmp_path / name).touch()
    (folder / "link.fits").symlink_to(tmp_path / "secret.fits")
    (folder / "up").symlink_to(tmp_path)
    return folder


@pytest.mark.parametrize(
    ("address", "origins", "anywhere"),
    [
        ("127.0.0.1", [], True),
        ("localhost", ["localhost:8000"], True),
        ("::1", [], True),
        ("127.0.0.1", ["dust.example.org"], False),
        ("127.0.0.1", ["*"], False),
        ("0.0.0.0", [], False),
        (None, [], False),
    ],
)
def test_only_a_private_server_reads_any_file(address, origins, anywhere, public):
    access = Access.for_server(address, origins, None)
    if anywhere:
        assert access.files(str(public / "maps/a.fits")) == [public / "maps/a.fits"]
    else:
        with pytest.raises(InputError, match="only uploads"):
            access.files(str(public / "maps/a.fits"))


def test_folders_and_patterns(public):
    access = Access.for_server("0.0.0.0", [], str(public))
    assert [path.name for path in access.files("maps")] == ["a.fits", "b.FITS"]
    assert [path.name for path in access.files(" 'maps/*.txt' ")] == ["notes.txt"]
    with pytest.raises(InputError, match="no such file"):
        access.files("maps/c.fits")


@pytest.mark.parametrize(
    "typed",
    ["../secret.fits", "../absent.fits", "link.fits", "up", "up/*.fits", "*.fits", "..", "{0}"],
)
def test_there_is_no_way_out_of_the_data_folder(public, typed):
    access = Access.for_server("127.0.0.1", [], str(public))
    with pytest.raises(InputError, match="outside"):
        access.files(typed.format(public.parent / "secret.fits"))


def test_an_hdf5_file_may_not_point_to_another(tmp_path):
    with h5py.File(path := tmp_path / "upload.nc", "w") as file:
        file["plain"] = [1, 2]
    refuse_outside_references(path)
    with h5py.File(path, "a") as file:
        file.create_dataset("raw", (4,), "u1", external=[(tmp_path / "secret", 0, 4)])
    with pytest.raises(InputError, match="refers to other files"):
        refuse_outside_references(path)


def test_a_votable_may_not_point_to_another_file(tmp_path):
    path = tmp_path / "upload.xml"
    Table({"F250": [1.0]}).write(path, format="votable", tabledata_format="binary")
    refuse_outside_references(path)
    link = f'<STREAM href="{(tmp_path / "secret").as_uri()}"'
    path.write_text(path.read_text().replace("<STREAM", link))
    with pytest.raises(InputError, match="refers to other files"):
        refuse_outside_references(path)
