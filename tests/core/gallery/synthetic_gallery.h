// Synthetic weight vectors: a face is its person's vector plus Gaussian noise.

#ifndef FACESPACE_TESTS_CORE_GALLERY_SYNTHETIC_GALLERY_H_
#define FACESPACE_TESTS_CORE_GALLERY_SYNTHETIC_GALLERY_H_

#include <memory>
#include <random>
#include <vector>

#include "core/gallery/gallery.h"
#include "core/model/calibration.h"
#include "core/train/methods/calibrate.h"

namespace facespace {

inline GalleryWriter MakeWriter(const Matching& matching, const v1::MatchCalibration& parameters) {
  return GalleryWriter(std::make_shared<const Calibration>(matching, parameters));
}

// Returns 0 without a match.
inline SubjectId GetMatchedSubject(const Decision& decision) {
  return decision.match ? decision.match->subject : 0;
}

class SyntheticPopulation {
 public:
  using Vector = std::vector<float>;

  explicit SyntheticPopulation(const Matching& matching = {64, Metric::kCosine}, float noise = 0.5F)
      : matching_(matching), noise_(noise) {
    const CalibrationFold fold{Sample(60), Sample(60)};
    calibration_ = CalibrateMatching(matching, {&fold, 1}, Sample(60));
  }

  GalleryWriter MakeWriter() const { return facespace::MakeWriter(matching_, calibration_); }

  Vector MakePerson() { return AddNoise(Vector(matching_.dimensions), 1); }
  Vector MakeFace(const Vector& person) { return AddNoise(person, noise_); }
  Vector MakeImpostor() { return MakeFace(MakePerson()); }

  Vector AddNoise(Vector center, float deviation) {
    for (float& value : center) value += deviation * normal_(rng_);
    return center;
  }

  // Subject ids start at 1, and the face ids of subject s at 1000 * s.
  std::vector<Vector> Enroll(GalleryWriter& writer, int person_count, int face_count = 3) {
    std::vector<Vector> members;
    for (SubjectId subject = 1; subject <= person_count; ++subject) {
      members.push_back(MakePerson());
      for (int i = 0; i < face_count; ++i) {
        writer.Add(subject, 1000 * subject + i, MakeFace(members.back()));
      }
    }
    return members;
  }

  LabelledWeights Sample(int person_count, int face_count = 3) {
    LabelledWeights set;
    for (int label = 0; label < person_count; ++label) {
      const Vector person = MakePerson();
      for (int i = 0; i < face_count; ++i) {
        set.weights.append_range(MakeFace(person));
        set.people.push_back(label);
      }
    }
    return set;
  }

 private:
  Matching matching_;
  float noise_;
  std::mt19937 rng_{1};
  std::normal_distribution<float> normal_;
  v1::MatchCalibration calibration_;
};

}  // namespace facespace

#endif  // FACESPACE_TESTS_CORE_GALLERY_SYNTHETIC_GALLERY_H_
