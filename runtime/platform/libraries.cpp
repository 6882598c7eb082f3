#include "runtime/platform/libraries.hpp"

#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cstdint>
#include <span>

namespace poolfft::runtime {
namespace {

std::vector<dl_phdr_info> libraries_named(std::string_view prefix) {
  std::vector<dl_phdr_info> all;
  const auto add = [](dl_phdr_info* library, std::size_t, void* list) {
    static_cast<std::vector<dl_phdr_info>*>(list)->push_back(*library);
    return 0;
  };
  dl_iterate_phdr(add, &all);
  std::erase_if(all, [&](const dl_phdr_info& library) {
    const std::string_view path = library.dlpi_name;
    return !path.substr(path.rfind('/') + 1).starts_with(prefix);
  });
  return all;
}

std::uintptr_t page_of(std::uintptr_t address) { return address - address % getpagesize(); }

}  // namespace

std::vector<std::string> loaded_libraries(std::string_view prefix) {
  std::vector<std::string> paths;
  for (const dl_phdr_info& library : libraries_named(prefix)) paths.emplace_back(library.dlpi_name);
  return paths;
}

RedirectedImport::RedirectedImport(std::string_view prefix, std::string_view function, void* replacement) {
  for (const dl_phdr_info& library : libraries_named(prefix)) {
    std::array<std::uintptr_t, DT_NUM> dynamic{};
    std::uintptr_t read_only_start = 0;
    std::uintptr_t read_only_end = 0;
    for (const Elf64_Phdr& header : std::span{library.dlpi_phdr, library.dlpi_phnum}) {
      const std::uintptr_t start = library.dlpi_addr + header.p_vaddr;
      if (header.p_type == PT_GNU_RELRO) {
        read_only_start = page_of(start);
        read_only_end = page_of(start + header.p_memsz);
      }
      for (const auto* entry = reinterpret_cast<const Elf64_Dyn*>(start);
           header.p_type == PT_DYNAMIC && entry->d_tag != DT_NULL; ++entry) {
        if (entry->d_tag < DT_NUM) dynamic[entry->d_tag] = entry->d_un.d_val;
      }
    }
    const auto* symbols = reinterpret_cast<const Elf64_Sym*>(dynamic[DT_SYMTAB]);
    const auto* names = reinterpret_cast<const char*>(dynamic[DT_STRTAB]);
    for (const auto& [table, bytes] : {std::pair{DT_JMPREL, DT_PLTRELSZ}, {DT_RELA, DT_RELASZ}}) {
      for (const Elf64_Rela& relocation : std::span{reinterpret_cast<const Elf64_Rela*>(dynamic[table]),
                                                    dynamic[bytes] / sizeof(Elf64_Rela)}) {
        if (names + symbols[ELF64_R_SYM(relocation.r_info)].st_name != function) continue;
        const std::uintptr_t place = library.dlpi_addr + relocation.r_offset;
        auto* const address = reinterpret_cast<void**>(place);
        slots_.push_back({address, *address, place >= read_only_start && place < read_only_end});
      }
    }
  }
  for (const Slot& slot : slots_) slot.write(replacement);
}

RedirectedImport::~RedirectedImport() {
  for (const Slot& slot : slots_) slot.write(slot.original);
}

void RedirectedImport::Slot::write(void* value) const {
  auto* const page = reinterpret_cast<void*>(page_of(reinterpret_cast<std::uintptr_t>(address)));
  if (is_read_only && mprotect(page, 1, PROT_READ | PROT_WRITE) != 0) return;
  std::atomic_ref{*address}.store(value);
  if (is_read_only) mprotect(page, 1, PROT_READ);
}

}  // namespace poolfft::runtime
