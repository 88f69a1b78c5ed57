#include "case_table.hpp"

namespace weft::test::cases {

void add_distributions(Cases& /*cases*/) {}

}  // namespace weft::test::cases
