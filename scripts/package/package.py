"""Skelter's recipe for Spack. It has no download address, so build it with `spack dev-build`."""

from spack.package import AutotoolsPackage, depends_on, variant, version


class Skelter(AutotoolsPackage):  # type: ignore[misc]
    """Algorithmic skeletons and list-mode PET on every GPU of an MPI job."""

    version("main")

    variant("applications", default=True, description="Build skelter-osem and the other programs")
    variant("fortran", default=False, description="Build the Fortran module")

    for tool in ("c", "autoconf", "automake", "libtool", "m4", "pkgconfig"):
        depends_on(tool, type="build")
    depends_on("fortran", type="build", when="+fortran")

    for library in ("mpi", "opencl", "hwloc@2:", "xxhash"):
        depends_on(library)
    for library in ("libpng", "zlib-api", "nifti-clib", "jansson"):
        depends_on(library, when="+applications")

    def configure_args(self) -> list[str]:
        unwanted = ["check", "python", "cffi", "clblast", "boost-compute", "cuda"]
        return [
            f"MPICC={self.spec['mpi'].mpicc}",
            *self.with_or_without("applications"),
            *self.with_or_without("fortran"),
            *(f"--without-{part}" for part in unwanted),
        ]
