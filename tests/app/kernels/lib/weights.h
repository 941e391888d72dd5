#pragma once
#include "weights.h"

#define RED 77
#define GREEN 150
#define BLUE 29
