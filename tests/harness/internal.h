#pragma once

// Releases or forgets what the test owns, and restarts the random numbers.
void end_test(bool release);
