#ifndef ROADLENS_MAP_XML_MEMORY_H_
#define ROADLENS_MAP_XML_MEMORY_H_

#include <cstddef>

namespace roadlens::map {

// While it lives, pugixml on this thread takes its memory from one block of
// huge pages: otherwise page faults cost more than parsing. It must outlive the
// documents made meanwhile, and a thread has at most one.
class XmlMemory {
 public:
  explicit XmlMemory(size_t text_bytes);
  XmlMemory(const XmlMemory&) = delete;
  XmlMemory& operator=(const XmlMemory&) = delete;
  ~XmlMemory();
};

}  // namespace roadlens::map

#endif  // ROADLENS_MAP_XML_MEMORY_H_
