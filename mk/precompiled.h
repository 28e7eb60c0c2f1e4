// The library headers that nearly every folder of src includes. mk/tracer.mk compiles them once.
// Sources still include what they use.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>
