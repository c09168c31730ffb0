#pragma once

#include <stdexcept>

namespace tulle {

/// Every failure that Tulle reports. The message names the cause.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A fault in Tulle itself, and not in what it was given.
class InternalError : public Error {
 public:
  using Error::Error;
};

}  // namespace tulle
