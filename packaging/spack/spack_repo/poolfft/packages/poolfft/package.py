# Untried: no Spack has read this recipe. It is written for Spack 1.0, which alone has these modules.
# mypy: disable-error-code="import-not-found, misc"
from pathlib import Path

from spack.package import depends_on, license, requires, variant, version
from spack_repo.builtin.build_systems.cmake import CMakePackage
from spack_repo.builtin.build_systems.cuda import CudaPackage


class Poolfft(CMakePackage, CudaPackage):
    """3D FFTs from one task pool, on cores, GPUs and MPI ranks."""

    # The checkout that holds this recipe.
    git = Path(__file__).resolve().parents[6].as_uri()

    license("BSD-3-Clause")
    version("main", branch="main")

    variant("program", default=True, description="Build the command poolfft")
    variant("hdf5", default=True, when="+program", description="Read and write HDF5 files")
    variant("fortran", default=False, description="Build the Fortran module")

    depends_on("c", type="build")
    depends_on("cxx", type="build")
    depends_on("fortran", type="build", when="+fortran")
    depends_on("cmake@3.20:", type="build")
    depends_on("pkgconfig", type="build")
    depends_on("mpi@3:")
    depends_on("fftw@3.3: precision=float,double")
    depends_on("starpu@1.3:1.4")
    depends_on("hwloc@2")
    depends_on("highway@1.0.3:")
    depends_on("fmt@9:10")
    depends_on("nlohmann-json@3.10:")
    depends_on("cli11@2.1:", when="+program")
    depends_on("tomlplusplus@3.3:", when="+program")
    depends_on("hdf5@1.10: +shared", when="+hdf5")
    depends_on("cuda@11.8:", when="+cuda")

    requires("platform=linux")

    def cmake_args(self) -> list[str]:
        arguments = [
            self.define("FFTW_ROOT", self.spec["fftw"].prefix),
            self.define("POOLFFT_BUILD_TESTS", False),
            self.define("POOLFFT_OPENCL", "off"),
            self.define_from_variant("POOLFFT_BUILD_PROGRAM", "program"),
            self.define("POOLFFT_CUDA", "on" if self.spec.satisfies("+cuda") else "off"),
            self.define("POOLFFT_FORTRAN", "on" if self.spec.satisfies("+fortran") else "off"),
        ]
        if self.spec.satisfies("+cuda") and not self.spec.satisfies("cuda_arch=none"):
            arguments.append(self.define("CMAKE_CUDA_ARCHITECTURES", self.spec.variants["cuda_arch"].value))
        return arguments
