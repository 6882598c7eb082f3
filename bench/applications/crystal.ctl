; MPB: four bands of the diamond lattice of dielectric spheres, at one point of the Brillouin zone.
(set! geometry-lattice
      (make lattice (basis-size (sqrt 0.5) (sqrt 0.5) (sqrt 0.5)) (basis1 0 1 1) (basis2 1 0 1) (basis3 1 1 0)))
(define (ball at) (make sphere (center at at at) (radius 0.25) (material (make dielectric (epsilon 11.56)))))
(set! geometry (list (ball 0.125) (ball -0.125)))
(set! k-points (list (vector3 0 0.625 0.375)))
(set-param! resolution 64)
(set-param! num-bands 4)
(set! deterministic? true)
(set! output-epsilon (lambda () '()))
(run)
