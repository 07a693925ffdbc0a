#pragma once

#include <functional>
#include <vector>

#include "rules/report.h"

namespace castlint {

// Makes one finding of all the reports for a code and place, drops those that `suppressed` names or that a more
// specific rule covers, and turns the proposals that hold for every visit into fixes. Sorted by file and place.
std::vector<Finding> merge_reports(std::vector<Report> reports, const std::function<bool(const Finding&)>& suppressed);

}  // namespace castlint
