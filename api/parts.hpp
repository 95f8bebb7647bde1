// The report of a call that is made of other calls.
#pragma once

#include <starling/report.hpp>

#include "runtime/tasks/ledger.hpp"

namespace starling::api {

class Parts {
 public:
  explicit Parts(std::shared_ptr<runtime::Ledger> ledger) : ledger_(std::move(ledger)) {}

  /// Waits for that call.
  void add(const Report& part) const { ledger_->add_call(part); }
  [[nodiscard]] Report finish() const {
    ledger_->close();
    return Report(ledger_);
  }

 private:
  std::shared_ptr<runtime::Ledger> ledger_;
};

}  // namespace starling::api
