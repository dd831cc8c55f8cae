// PNG and JPEG against the libraries that compress them.

#include <libdeflate.h>
#include <turbojpeg.h>

#include <memory>
#include <span>

#include "absl/strings/str_cat.h"
#include "render/sensor/encode_files.h"
#include "tests/bench/wire/course.h"

namespace roadlens::bench::wire {
namespace {

using Bytes = std::vector<uint8_t>;

// One uncompressed image for each of `size.ticks` ticks.
std::vector<Bytes> Images(const Course& course, Size size, v1::Output output,
                          v1::Format format) {
  const v1::RigCamera camera = FrontCamera(size, output, format);
  client::TickStream stream = course.Stream({&camera, 1});
  std::vector<Bytes> images;
  for (const v1::Tick& tick : std::span(course.traffic()).first(size.ticks)) {
    const v1::TickResult result = stream.Step(tick).value();
    const std::string& data = result.shots(0).images(0).data();
    images.emplace_back(data.begin(), data.end());
  }
  return images;
}

// The rows as PNG's "up" filter leaves them, which is the one that we use.
Bytes Filtered(const Bytes& pixels, int height) {
  const size_t row_bytes = pixels.size() / height;
  Bytes rows;
  for (size_t i = 0; i < pixels.size(); ++i) {
    if (i % row_bytes == 0) rows.push_back(2);
    rows.push_back(pixels[i] - (i < row_bytes ? 0 : pixels[i - row_bytes]));
  }
  return rows;
}

void BenchPng(const std::string& which, Size size,
              const std::vector<Bytes>& images) {
  const std::unique_ptr<libdeflate_compressor, void (*)(libdeflate_compressor*)>
      compressor(libdeflate_alloc_compressor(1), libdeflate_free_compressor);
  Bytes out(2 * images.front().size());
  Times ours, alone;
  size_t our_bytes = 0, their_bytes = 0;
  for (const Bytes& pixels : images) {
    const Bytes rows = Filtered(pixels, size.height);
    ours.Measure([&] {
      our_bytes += render::WritePng(pixels, size.width, size.height)->size();
    });
    alone.Measure([&] {
      their_bytes += libdeflate_zlib_compress(
          compressor.get(), rows.data(), rows.size(), out.data(), out.size());
    });
  }
  PrintRow("libdeflate alone", alone,
           absl::StrCat(their_bytes / images.size(), " bytes"));
  PrintRow(
      "PNG, " + which, ours,
      absl::StrCat(our_bytes / images.size(), " bytes; ",
                   CostGoal("PNG, to libdeflate", which, ours, alone, 1.2)));
}

void BenchJpeg(const std::string& which, Size size,
               const std::vector<Bytes>& images) {
  constexpr int kQuality = 90;
  const std::unique_ptr<void, int (*)(void*)> compressor(tjInitCompress(),
                                                         tjDestroy);
  Bytes out(tjBufSize(size.width, size.height, TJSAMP_420));
  Times ours, alone;
  for (const Bytes& pixels : images) {
    size_t our_bytes = 0;
    ours.Measure([&] {
      our_bytes =
          render::WriteJpeg(pixels, size.width, size.height, kQuality)->size();
    });
    uint8_t* file = out.data();
    size_t bytes = out.size();
    alone.Measure([&] {
      tjCompress2(compressor.get(), pixels.data(), size.width, 0, size.height,
                  TJPF_RGB, &file, &bytes, TJSAMP_420, kQuality,
                  TJFLAG_NOREALLOC);
    });
    if (bytes != our_bytes) throw std::runtime_error("the JPEGs differ");
  }
  PrintRow("libjpeg-turbo alone", alone);
  PrintRow("JPEG, " + which, ours,
           CostGoal("JPEG, to libjpeg-turbo", which, ours, alone, 1.2));
}

}  // namespace

void BenchFiles(const Course& course) {
  PrintHeading(course.name() + ": image files");
  for (const Size size : {kSizes[1], kSizes[2]}) {
    const auto rgb = Images(course, size, v1::OUTPUT_RGB, v1::FORMAT_RGB8);
    BenchJpeg(size.Name() + " RGB", size, rgb);
    BenchPng(size.Name() + " RGB", size, rgb);
    BenchPng(size.Name() + " semantic", size,
             Images(course, size, v1::OUTPUT_SEMANTIC, v1::FORMAT_TAG8));
    BenchPng(size.Name() + " depth", size,
             Images(course, size, v1::OUTPUT_DEPTH, v1::FORMAT_DEPTH_BGRA8));
  }
}

}  // namespace roadlens::bench::wire
