// Which arms a solve has, and their shares of the work.
#pragma once

#include <exception>

#include "libgpu/cipher/solve/arm.hpp"
#include "libgpu/cipher/solve/diagnosis.hpp"

namespace libgpu::cipher {

using Arms = std::vector<std::unique_ptr<Arm>>;

class Plan {
 public:
  /// Starts with the opening: the arms of one alphabet in the first language, which need no diagnosis. Refuses a
  /// request that no key of the text can meet.
  explicit Plan(Job& job);

  /// Diagnoses the text, and adds all other arms. Later calls do nothing.
  void complete();
  /// Empty until the plan is complete.
  [[nodiscard]] const std::optional<Diagnosis>& diagnosis() const { return diagnosis_; }
  [[nodiscard]] const Arms& arms() const { return arms_; }

 private:
  [[nodiscard]] bool allows(Family family) const;
  [[nodiscard]] SubstitutionForm usual_form(Spacing spacing) const;
  void add(std::unique_ptr<Arm> arm, double weight);
  void add_family(Family family, int language, int period, double weight);
  void add_substitution(int language, const SubstitutionForm& form, double weight);
  void add_substitutions(double weight);
  void add_families();

  Job& job_;
  std::shared_ptr<const LatinText> shifted_;
  std::shared_ptr<const LatinText> moved_;
  std::shared_ptr<const LatinText> moved_with_spaces_;
  std::optional<Diagnosis> diagnosis_;
  Arms arms_;
  std::exception_ptr refusal_;  ///< Why the cribs do not fit the first substitution that they did not fit.
};

}  // namespace libgpu::cipher
