// The potential of far-detuned light on an atom: V = -alpha I/(2 epsilon_0 c).
#pragma once

#include <string>

namespace coldfield::optics {

// The scalar polarisability of an alkali atom's ground state, in atomic units, from its D1 and D2 lines.
double alkali_polarizability(const std::string& species, double wavelength);

// V/I in J/(W/m^2), for a polarisability in atomic units.
double potential_per_intensity(double polarizability);

}  // namespace coldfield::optics
