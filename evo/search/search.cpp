#include "evo/search/search.hpp"
