#include "server/app/key_info.h"

namespace facespace {

v1::KeyInfo DescribeKey(const Snapshot& snapshot, const v1::KeyRecord& record) {
  v1::KeyInfo key;
  key.set_key_id(record.id());
  key.set_name(record.name());
  key.set_role(record.role());
  key.set_all_galleries(record.galleries().empty());
  for (const GalleryId allowed : record.galleries()) {
    const GalleryEntry* const gallery = snapshot.galleries.Find(allowed);
    if (gallery != nullptr) key.add_galleries(gallery->name);
  }
  key.set_calls_per_second(record.calls_per_second());
  key.set_create_time(record.create_time());
  return key;
}

}  // namespace facespace
