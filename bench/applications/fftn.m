% Octave: steps of the free Schroedinger equation on a 128^3 grid, and the spectrum of the density.
n = 128;
k = [0:n/2-1, -n/2:-1];
[kx, ky, kz] = ndgrid(k, k, k);
phase = exp(-1e-4i * (kx.^2 + ky.^2 + kz.^2));
wave = complex(exp(-(kx.^2 + ky.^2 + kz.^2) / 200));
for step = 1:20
  wave = ifftn(fftn(wave) .* phase);
end
spectrum = fftn(real(wave));
printf("answer %.9g\n", abs(spectrum(2, 3, 4)));
