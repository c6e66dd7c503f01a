#pragma once
typedef uint word;
__constant word offset = K;
