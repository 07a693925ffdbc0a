#include "analyzer/project/programs.h"

#include <deque>
#include <functional>

#include "analyzer/python/hidden_uses.h"
#include "base/parallel.h"
#include "base/text.h"

namespace castlint {
namespace {

// An import, or a list of exports: it passes names on, and uses none.
bool only_names(const Programs::Code& code) {
  const std::string_view text = code.text();
  return (text.starts_with("import ") || text.starts_with("from ") || text.starts_with("__all__")) &&
         !contains(text, ";");
}

// A decorator that is not PyTorch's own may put a definition into a registry. One that has no arguments can file a
// class only under the class's name.
bool may_be_registered(const Programs::Code& code) {
  const std::string_view first = trim(code.text().substr(0, code.text().find('\n')));
  return first.starts_with('@') && (!first.starts_with("@torch.") || first.starts_with("@torch.library")) &&
         (code.unit->kind != UnitKind::Class || !first.ends_with("()"));
}

// Python or `nn.Module` calls it.
bool is_implied(std::string_view method) {
  return method.empty() || method.starts_with("__") ||
         one_of(method, {"forward", "train", "extra_repr", "_apply", "_load_from_state_dict", "_save_to_state_dict"});
}

}  // namespace

// A module is *loaded* when something may import it, and *open* when its names may be looked up by computed text.
class Programs::Search {
 public:
  explicit Search(Programs& found) : found_(found), project_(found.project_) {
    for (const auto& module : project_.modules()) {
      by_stem_[NameSet::hash(module_stem(module->path()))].push_back(module.get());
      std::vector<std::string_view> parts = split(project_.path_within(*module), '/');
      parts.pop_back();
      for (const std::string_view folder : parts) by_folder_[NameSet::hash(folder)].push_back(module.get());
      for (const Digest::ClassHeader& header : module->digest().classes) classes_.insert(header.name);
      lists_subclasses_ |= module->mentions("__subclasses__") || module->mentions("__init_subclass__");
    }
    find_foreign_classes();
  }

  void run(const std::vector<const Module*>& programs, bool exports) {
    for (const uint32_t word : found_.configured_) {
      say(word);
      for (const Module* module : take(by_stem_, word)) load(*module);
    }
    const bool has_own = std::ranges::any_of(programs, [&](const Module* one) { return !serves_copied_library(*one); });
    for (const auto& module : project_.modules()) {
      const std::string& path = module->path();
      if (has_own && serves_copied_library(*module)) continue;
      if (module->is_test() || path.ends_with(".ipynb") || path.ends_with("/hubconf.py") || module->mentions("Fire") ||
          (exports && path.ends_with("/__init__.py")))
        open(*module);
      if (is_script(*module)) load(*module);
    }
    for (; !pending_.empty(); pending_.pop_front()) pending_.front()();
  }

 private:
  template <typename T>
  using ByName = std::unordered_map<uint32_t, std::vector<T>>;

  template <typename T>
  static std::vector<T> take(ByName<T>& lists, uint32_t name) {
    auto entry = lists.extract(name);
    return entry ? std::move(entry.mapped()) : std::vector<T>();
  }

  // The tests and examples of a package that lies inside the project are not among the project's programs.
  bool serves_copied_library(const Module& module) const {
    const std::string& path = module.path();
    return std::ranges::any_of(std::array{"/tests/", "/test/", "/examples/", "/docs/"}, [&](std::string_view folder) {
      const size_t at = path.find(folder, project_.root().size() + 1);
      return at != std::string::npos && project_.find(path.substr(0, at) + "/setup.py") != nullptr;
    });
  }

  bool is_script(const Module& module) const {
    const auto acts = [&](const Unit* unit) {
      return unit->kind == UnitKind::Statement && !unit->mentions.hashes().empty() && !only_names({&module, unit});
    };
    return is_program(module) ||
           (project_.importers(module).empty() && std::ranges::any_of(module.body().units(), acts));
  }

  // Those with a base or a decorator from another library, which may call any of their methods, and their mixins'.
  void find_foreign_classes() {
    std::unordered_set<uint32_t> plain;
    for (const std::string_view word : {"torch", "nn", "Module", "object", "abc", "ABC"})
      plain.insert(NameSet::hash(word));
    std::vector<uint32_t> fresh;
    for (const auto& module : project_.modules()) {
      std::unordered_set<uint32_t> outside;
      for (size_t at = 0; at < module->digest().imports.size(); ++at) {
        if (targets_of(*module, at).empty()) outside.insert(NameSet::hash(module->digest().imports[at].name));
      }
      const auto is_foreign = [&](uint32_t word) {
        return !plain.contains(word) && (!classes_.contains(word) || outside.contains(word));
      };
      for (const Digest::ClassHeader& header : module->digest().classes) {
        if (std::ranges::none_of(header.mentions.hashes(), is_foreign)) continue;
        fresh.push_back(header.name);
        std::ranges::copy_if(header.mentions.hashes(), std::back_inserter(fresh),
                             [&](uint32_t base) { return !plain.contains(base) && !is_foreign(base); });
      }
    }
    while (!fresh.empty()) {
      const uint32_t name = fresh.back();
      fresh.pop_back();
      if (!foreign_.insert(name).second) continue;
      for (const UnitRef& heir : project_.classes_mentioning(name)) fresh.push_back(heir.header->name);
    }
  }

  // The modules that an import may mean. One that is not found may be found through `sys.path`.
  std::vector<const Module*> targets_of(const Module& module, size_t import) {
    const auto [package, whole] = project_.resolved_imports(module)[import];
    const ImportedName& names = module.digest().imports[import];
    std::vector<const Module*> targets;
    for (const Package* one : {package, whole}) {
      if (one != nullptr && one->module != nullptr) targets.push_back(one->module);
    }
    for (const std::string_view stem : {last_component(names.module), names.name}) {
      const auto same = package == nullptr ? by_stem_.find(NameSet::hash(stem)) : by_stem_.end();
      if (same != by_stem_.end()) targets.insert(targets.end(), same->second.begin(), same->second.end());
    }
    return targets;
  }

  void load(const Module& module) {
    if (!loaded_.insert(&module).second) return;
    pending_.emplace_back([this, &module] {
      load_imports(module);
      if (looks_names_up(module)) open(module);
      for (const Unit* unit : module.body().units()) {
        const Code code{&module, unit};
        const bool listed = lists_subclasses_ && unit->kind == UnitKind::Class;
        if (unit->kind != UnitKind::Statement && !listed && !may_be_registered(code))
          await(code);
        else if (!only_names(code))
          reach(code);
      }
    });
  }

  void load_imports(const Module& module) {
    for (std::string folder = module.path(); folder.size() > project_.root().size();) {
      folder.resize(folder.rfind('/'));
      if (const Module* package = project_.find(folder + "/__init__.py")) load(*package);
    }
    const std::vector<ImportedName>& imports = module.digest().imports;
    const std::vector<std::string_view> searched = searched_objects(module);
    for (size_t at = 0; at < imports.size(); ++at) {
      const std::string_view last = imports[at].name.empty() ? last_component(imports[at].module) : imports[at].name;
      if (!imports[at].alias.empty()) say(NameSet::hash(last));
      const bool is_searched =
          std::ranges::binary_search(searched, imports[at].alias.empty() ? last : imports[at].alias);
      for (const Module* target : targets_of(module, at))
        is_searched&& module_stem(target->path()) == last ? open(*target) : load(*target);
    }
    const bool computes = imports_by_text(module) || looks_names_up(module);
    for (const uint32_t word : module.digest().quoted.hashes()) {
      if (const auto same = by_stem_.find(word); same != by_stem_.end() && quoted_.insert(word).second) {
        for (const Module* target : same->second) load(*target);
      }
      if (computes) open_folder(word);
    }
    const std::string_view folder = std::string_view(module.path()).substr(0, module.path().rfind('/'));
    if (computes && std::ranges::any_of(std::array{"__file__", "__path__", "__package__", "package"},
                                        [&](std::string_view word) { return module.mentions(word); }))
      open_folder(NameSet::hash(folder.substr(folder.rfind('/') + 1)));
  }

  void open_folder(uint32_t name) {
    for (const Module* module : take(by_folder_, name)) open(*module);
  }

  void open(const Module& module) {
    if (!opened_.insert(&module).second) return;
    load(module);
    pending_.emplace_back([this, &module] {
      for (const Unit* unit : module.body().units()) reach({&module, unit});
      for (size_t at = 0; at < module.digest().imports.size(); ++at) {
        if (module.digest().imports[at].name != "*") continue;
        for (const Module* target : targets_of(module, at)) open(*target);
      }
    });
  }

  void await(const Code& code) {
    const uint32_t name = NameSet::hash(code.unit->name);
    found_.said_.contains(name) ? reach(code) : waiting_[name].push_back(code);
  }

  std::vector<Code>& say(uint32_t word) {
    for (const Code& code : take(waiting_, word)) reach(code);
    return found_.said_[word];
  }

  void reach(const Code& code) {
    if (!found_.reached_.insert(code.unit).second) return;
    pending_.emplace_back([this, code] {
      for (const uint32_t word : code.unit->mentions.hashes()) say(word).push_back(code);
      if (!code.unit->has_members) return;
      const std::vector<const Unit*>& members = code.module->body(code.unit).units();
      const bool all =
          (code.module->mentions("__main__") && (code.module->mentions("Fire") || code.module->mentions("getattr"))) ||
          foreign_.contains(NameSet::hash(code.unit->name)) ||
          std::ranges::any_of(members, [&](const Unit* one) { return searches_self(*code.module, *one); });
      for (const Unit* member : members) {
        all || is_implied(member->name) ? reach({code.module, member}) : await({code.module, member});
      }
    });
  }

  Programs& found_;
  const Project& project_;
  ByName<const Module*> by_stem_;
  ByName<const Module*> by_folder_;  // until they are opened
  std::unordered_set<uint32_t> classes_;
  std::unordered_set<uint32_t> foreign_;
  bool lists_subclasses_ = false;

  std::deque<std::function<void()>> pending_;
  std::unordered_set<uint32_t> quoted_;
  std::unordered_set<const Module*> loaded_;
  std::unordered_set<const Module*> opened_;
  ByName<Code> waiting_;  // for their names to be said
};

Programs::Programs(const Project& project, std::unordered_set<uint32_t> configured, bool exports)
    : project_(project), configured_(std::move(configured)) {
  parallel_for(project.modules().size(), default_thread_count(),
               [&](size_t index) { project.modules()[index]->outline(); });
  std::vector<const Module*> programs;
  for (const auto& module : project.modules()) {
    if (is_program(*module)) programs.push_back(module.get());
  }
  started_ = loaded_with(programs);
  Search(*this).run(programs, exports);
}

std::span<const Programs::Code> Programs::code_with(std::string_view word) const {
  const auto found = said_.find(NameSet::hash(word));
  return found != said_.end() ? found->second : std::span<const Code>();
}

std::vector<bool> Programs::loaded_with(const std::vector<const Module*>& modules) const {
  return project_.with_dependencies(project_.with_dependents(modules));
}

bool Programs::mention_around(const std::string& path, std::string_view wanted) const {
  const Module* module = project_.find(path);
  // What no program imports may be loaded by any of them.
  const bool started = module != nullptr && (path.ends_with(".ipynb") || started_[project_.index_of(*module)]);
  return std::ranges::any_of(words(wanted), [&](std::string_view word) {
    if (!started) return !code_with(word).empty();
    const auto [entry, fresh] = loaded_with_word_.try_emplace(NameSet::hash(word));
    if (fresh) {
      std::vector<const Module*> saying;
      for (const Code& code : code_with(word)) saying.push_back(code.module);
      entry->second = loaded_with(saying);
    }
    return static_cast<bool>(entry->second[project_.index_of(*module)]);
  });
}

bool is_program(const Module& module) {
  const auto reads_command_line = [&](const Unit& unit) {
    if (unit.parent >= 0 || unit.kind != UnitKind::Statement) return false;
    const std::string_view text = module.source().text(unit.span);
    return contains(text, "parse_args(") || contains(text, "parse_known_args(");
  };
  return module.mentions("__main__") || ((module.mentions("parse_args") || module.mentions("parse_known_args")) &&
                                         std::ranges::any_of(module.units(), reads_command_line));
}

bool trains(const Module& module) {
  const auto calls = [&](std::string_view call) { return contains(module.source().text(), call); };
  return is_program(module) && std::ranges::any_of(std::array{"backward(", "step(", "train(", "fit("}, calls);
}

}  // namespace castlint
