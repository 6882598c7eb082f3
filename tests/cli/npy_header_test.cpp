#include "cli/files/npy_header.hpp"

#include <gtest/gtest.h>

namespace poolfft::cli {
namespace {

ArrayFormat parse(std::string file) {
  file.erase(0, npy_magic.size());
  return read_npy_header([&](std::size_t count) {
    std::string bytes = file.substr(0, count);
    file.erase(0, count);
    return bytes;
  });
}

std::string header_with(const std::string& dictionary) {
  return "\x93NUMPY" + std::string{1, 0, static_cast<char>(dictionary.size()), 0} + dictionary;
}

std::string refusal_of(const std::string& file) {
  try {
    parse(file);
    return "accepted";
  } catch (const FormatError& error) {
    return error.what();
  }
}

TEST(NpyHeader, ReadsWhatItWritesAndAlignsTheData) {
  for (const std::vector<Index>& shape : {std::vector<Index>{7}, {2, 3}, {8192, 8192, Index{1} << 33}}) {
    const std::string header = make_npy_header({{Dtype::Kind::complex, 8}, shape});
    EXPECT_EQ(header.size() % 64, 0U);
    EXPECT_EQ(parse(header).shape, shape);
    EXPECT_EQ(parse(header).dtype, (Dtype{Dtype::Kind::complex, 8}));
  }
}

TEST(NpyHeader, TakesOtherWritersSpelling) {
  const ArrayFormat format =
      parse(header_with("{\"shape\":(2L,3L),\n u'fortran_order' :True,'descr':'>i2'}"));
  EXPECT_EQ(format.shape, (std::vector<Index>{2, 3}));
  EXPECT_EQ(format.axis_order, (Indices{1, 0}));
  EXPECT_EQ(format.dtype.code(), ">i2");
}

TEST(NpyHeader, EveryPrefixIsCutOff) {
  const std::string header = make_npy_header({.shape = {4, 5}});
  for (std::size_t size = 1; size < header.size(); ++size) {
    EXPECT_EQ(refusal_of(header.substr(0, size)), "is cut off inside its header") << size;
  }
}

TEST(NpyHeader, RefusesDamagedDictionaries) {
  const std::string start = "{'descr': '<f4', 'fortran_order': False";
  for (const std::string& text :
       {std::string{}, start, start + "}", start + ", 'shape': (-1,)}", start + ", 'shape': (2.5,)}",
        start + ", 'shape': (9223372036854775808,)}", start + ", 'shape': (2 3)}",
        start + ", 'shape': (2,)} x", start + ", 'shape': (2,), 'colour': 1}", start + ", 'shape"}) {
    EXPECT_TRUE(refusal_of(header_with(text)).starts_with("has a damaged .npy header")) << text;
  }
}

TEST(NpyHeader, RefusesUnknownVersionsAndHugeHeaders) {
  EXPECT_EQ(refusal_of("\x93NUMPY" + std::string{4, 0}),
            "has .npy version 4.0; only 1.0, 2.0 and 3.0 are known");
  EXPECT_EQ(refusal_of("\x93NUMPY" + std::string{2, 0} + "\xff\xff\xff\xff"),
            "has a damaged .npy header: it claims 4294967295 bytes");
}

}  // namespace
}  // namespace poolfft::cli
