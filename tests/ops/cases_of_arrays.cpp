#include "case_table.hpp"

namespace weft::test::cases {

void add_arrays(Cases& /*cases*/) {}

}  // namespace weft::test::cases
