#pragma once

// Each copy of unit/unit.cpp announces its own function and variable.
void add_unit(const void* function, const void* counter);
