"""Runs on three ranks of mpi4py."""

import sys
import unittest

import numpy as np
import poolfft
from checks import PackageTest, random_array, strided_copies
from mpi4py import MPI

SHAPE = (12, 10, 16)
RANK = MPI.COMM_WORLD.rank


class Ranks(PackageTest):
    def setUp(self):
        self.runtime = poolfft.Runtime(MPI.COMM_WORLD, workers=1)
        self.plan = poolfft.Plan(self.runtime, SHAPE)
        self.grid = random_array(SHAPE)
        self.part = self.grid[self.plan.input_box.slices].copy()
        self.expected = np.fft.fftn(self.grid)[self.plan.output_box.slices]

    def test_strides_may_change_on_one_rank(self):
        for source in (self.part, *strided_copies(self.part), self.part):
            for _ in range(2):
                self.assert_close(self.plan.forward(source if RANK == 1 else self.part), self.expected)
            self.assert_close(
                self.plan.forward_batch([source if RANK == 2 else self.part] * 2)[1], self.expected
            )
        self.assertEqual(len(self.plan.statistics()["ranks"]), 3)

    def test_own_boxes_with_an_empty_one(self):
        box = poolfft.Box((0, 0, (0, 0, 5)[RANK]), (12, 10, (0, 5, 11)[RANK]))
        plan = poolfft.Plan(self.runtime, SHAPE, float, input=box, free_output=True)
        spectrum = plan.forward(self.grid.real[box.slices], plan.make_output())
        self.assert_close(spectrum, np.fft.rfftn(self.grid.real)[plan.output_box.slices])
        self.assert_close(plan.backward(spectrum), self.grid.real[box.slices])

    def test_part_of_the_world(self):
        part = MPI.COMM_WORLD.Split(RANK // 2)
        plan = poolfft.Plan(poolfft.Runtime(part, workers=1), SHAPE)
        self.assertEqual(plan.runtime.ranks, part.size)
        part.Free()
        spectrum = plan.forward(self.grid[plan.input_box.slices].copy("F"))
        self.assert_close(spectrum, np.fft.fftn(self.grid)[plan.output_box.slices])

    def test_bands_of_a_sphere(self):
        plan = poolfft.Plan(self.runtime, SHAPE, sphere=3.5, batch=3)
        places = tuple(k.astype(int) for k in plan.wavenumbers())
        bands = plan.forward(np.stack([self.part * band for band in range(3)]), plan.make_output())
        self.assert_close(bands[2], 2 * np.fft.fftn(self.grid)[places])
        density = np.zeros(plan.input_box.shape)
        plan.through_space(
            bands, lambda tile, psi, rho: np.copyto(rho, rho + abs(psi) ** 2), (), writes=[density]
        )
        self.assert_close(density, np.sum(abs(plan.backward(bands)) ** 2, axis=0))
        with self.assertRaisesRegex(poolfft.ArgumentError, "rank 1: the array has the shape"):
            plan.backward(bands[0] if RANK == 1 else bands)

    def test_whole_lines_of_a_plane(self):
        plan = poolfft.Plan(self.runtime, SHAPE[1:], kinds=("none", "periodic"))
        own = plan.input_box.slices
        result = plan.convolve(self.grid[0][own], lambda tile, u: u.cumsum(0), whole_lines=0, movable=True)
        self.assert_close(result, self.grid[0].cumsum(0)[own])

    def test_convolution_and_graph(self):
        kernel = random_array(SHAPE, seed=2)
        expected = np.fft.ifftn(np.fft.fftn(self.grid) * kernel)[self.plan.input_box.slices]
        field = strided_copies(self.part)[RANK]
        self.assert_close(self.plan.convolve(field, kernel[self.plan.output_box.slices]), expected)
        graph = poolfft.Graph(self.runtime)
        graph.convolve(self.plan, field, lambda tile, values: values * kernel[tile.box.slices], field)
        self.runtime.submit(graph).wait()
        self.assert_close(field, expected)

    def test_one_ranks_mistake_is_raised_on_all(self):
        wrong = self.part[1:] if RANK == 1 else self.part
        graph = poolfft.Graph(self.runtime)
        graph.forward(self.plan, wrong, wrong)
        storage = np.zeros((5, 10, 16), complex)
        for call in (
            lambda: self.plan.forward(wrong),
            lambda: self.plan.forward(storage[:4], storage[1:] if RANK == 1 else None),
            lambda: self.plan.backward_batch([wrong]),
            lambda: self.plan.convolve(wrong, 2.0),
            lambda: self.runtime.submit(graph),
            lambda: poolfft.Plan(self.runtime, SHAPE, norm="unit" if RANK == 1 else None),
            lambda: poolfft.Runtime(MPI.COMM_WORLD, workers="many" if RANK == 1 else 1),
        ):
            with self.assertRaisesRegex(poolfft.ArgumentError, "rank 1") as caught:
                call()
            self.assertEqual(caught.exception.ranks, (1,))
        self.assert_close(self.plan.forward(self.part), self.expected)

    def test_no_communicator(self):
        self.assertRaisesRegex(ValueError, "MPI_COMM_NULL", poolfft.Runtime, MPI.COMM_NULL)


if __name__ == "__main__":
    result = unittest.TestResult()
    result.failfast = True
    unittest.defaultTestLoader.loadTestsFromTestCase(Ranks).run(result)
    for _, text in result.errors + result.failures:
        print(f"rank {RANK}: {text}", file=sys.stderr, flush=True)
        MPI.COMM_WORLD.Abort(1)  # The others would wait for this rank.
